# One library per folder. Each may use only those before it, which scripts/lint checks.
set(layers base os spec search core formats store worker backend coordinator analysis report cli)

foreach(layer ${layers})
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_library(onward_${layer} STATIC ${sources})
  if(below)
    target_link_libraries(onward_${layer} PUBLIC ${below})
    target_precompile_headers(onward_${layer} REUSE_FROM onward_base)
  endif()
  set(below onward_${layer})
endforeach()

target_include_directories(onward_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_precompile_headers(onward_base PRIVATE <algorithm> <chrono> <deque> <functional> <map> <memory> <optional>
                          <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
target_link_libraries(onward_base PUBLIC dep::fmt Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE dep::rapidjson dep::re2 dep::sqlite dep::utf8proc dep::xxhash)
target_link_libraries(onward_os PRIVATE dep::boost)
target_compile_options(onward_os PRIVATE -fno-plt)  # see become_child
target_link_libraries(onward_spec PRIVATE dep::yaml)
target_link_libraries(onward_search PRIVATE dep::boost)
target_link_libraries(onward_analysis PRIVATE dep::boost)
target_link_libraries(onward_report PRIVATE dep::boost dep::protozero dep::zlib onward_page)
target_link_libraries(onward_cli PRIVATE dep::cli11)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS ONWARD_VERSION="${PROJECT_VERSION}")

add_executable(onward main.cpp)
target_link_libraries(onward PRIVATE onward_cli)
# Without `-z now`, what only a forked child calls would be looked up anew for every trial.
target_link_options(onward PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed,-z,now)
set_target_properties(onward PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
