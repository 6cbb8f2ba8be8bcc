cmake_minimum_required(VERSION 3.22)
project(onward VERSION 0.2.0 LANGUAGES C CXX)

option(ONWARD_TESTS "Define the unit tests' target" OFF)
option(ONWARD_WERROR "Treat compiler warnings as errors" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "Onward needs g++ 12 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "docs/install.md says how to get one without root.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Each folder is compiled as one unit, since most of the time goes into the headers that its files share.
option(CMAKE_UNITY_BUILD "Off, a whole build is slower and a rebuild after one edit quicker" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_FLAGS_RELEASE ${CMAKE_CXX_FLAGS_RELEASE})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
                    -ffunction-sections -fdata-sections
                    $<$<BOOL:${ONWARD_WERROR}>:-Werror>)

set(ONWARD_SHARE share)
if(SKBUILD)
  set(ONWARD_SHARE ${SKBUILD_DATA_DIR}/share)
endif()

include(cmake/Dependencies.cmake)

# Builds a library of one function, which returns the files of `folder` that the further arguments match.
function(onward_embed library function folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  add_custom_command(
    OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DSOURCE=${PROJECT_SOURCE_DIR}/${folder} "-DPATTERNS=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
    DEPENDS ${files} cmake/EmbedFiles.cmake
    VERBATIM)
  add_library(${library} STATIC ${function}.cpp)
  set_target_properties(${library} PROPERTIES UNITY_BUILD OFF)
endfunction()

# A trial's own Python needs no installation of the package, and `onward init` none of the examples.
onward_embed(onward_python python_files python onward/*.py startup/*.py)
onward_embed(onward_starters starter_files examples gate/*.yaml gate/*.py huggingface/*.yaml huggingface/*.py function/*.py)
add_subdirectory(web)
add_subdirectory(src)
include(cmake/Package.cmake)
if(ONWARD_TESTS)
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
  add_subdirectory(tests/sim EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()

foreach(program decisions spawn_floor suggestion_time)
  add_executable(${program} EXCLUDE_FROM_ALL bench/${program}.cpp)
  target_link_libraries(${program} PRIVATE onward_backend_local)
endforeach()
