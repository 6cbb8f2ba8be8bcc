find_package(GTest QUIET)
if(NOT GTest_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE onward_run GTest::gtest_main)
target_precompile_headers(unit_tests PRIVATE <gtest/gtest.h> <chrono> <fmt/core.h>)
# The tests' own code gains nothing from optimisation, and builds three times as fast without it.
target_compile_options(unit_tests PRIVATE -O0)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
