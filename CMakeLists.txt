cmake_minimum_required(VERSION 3.22)
project(onward VERSION 0.1.0 LANGUAGES CXX)

option(ONWARD_TESTS "Define the unit tests' target" OFF)
option(ONWARD_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
                    -ffunction-sections -fdata-sections
                    $<$<BOOL:${ONWARD_WERROR}>:-Werror>)

include(cmake/Dependencies.cmake)
add_subdirectory(web)
add_subdirectory(src)
if(ONWARD_TESTS)
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
  add_subdirectory(tests/sim EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()

foreach(program decisions spawn_floor suggestion_time)
  add_executable(${program} EXCLUDE_FROM_ALL bench/${program}.cpp)
  target_link_libraries(${program} PRIVATE onward_core)
endforeach()
