# Compiles through ccache, if it is installed, so that a checkout at any path reuses what another has compiled.
# The presets include this file; other builds do not.
find_program(CCACHE ccache)
if(NOT CCACHE)
  return()
endif()

# ccache needs pch_defines and time_macros for precompiled headers. The other two let it cache the files that a
# checkout or CMake has only just written.
set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_ctime,include_file_mtime ${CCACHE})
set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})

# A unity file includes its sources by absolute paths, which __FILE__ would otherwise put into the object.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

# Clang's precompiled headers hold absolute paths, so nothing that uses them could be shared.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
