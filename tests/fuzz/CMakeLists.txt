add_executable(fuzz targets.cpp)
target_link_libraries(fuzz PRIVATE onward_cli)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
