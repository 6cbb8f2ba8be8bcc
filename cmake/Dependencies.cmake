# Takes each dependency from the system if it is there, and otherwise fetches a pinned release. Everything is linked
# statically, because the binary is copied to machines that have only libc and libm.
include(cmake/Fetch.cmake)
find_package(Threads REQUIRED)

# Sets `source` to the folder of the fetched release, or to nothing if the system's copy is used. If LICENCE names the
# release's licence file, the licence of whichever copy is used is installed.
function(onward_provide name is_on_system)
  cmake_parse_arguments(ARG "" "VERSION;PACKAGE;URL;SHA256;LICENCE" "ONLY" ${ARGN})
  set(source "")
  if(is_on_system AND NOT name IN_LIST ONWARD_FETCH AND NOT ONWARD_FETCH STREQUAL all)
    # A package such as libboost-dev only points to the one that has the files.
    string(REGEX REPLACE "-dev$" "[0-9]*-dev" versioned ${ARG_PACKAGE})
    file(GLOB licence /usr/share/doc/${versioned}/copyright)
    list(APPEND licence /usr/share/doc/${ARG_PACKAGE}/copyright)
    list(GET licence 0 licence)
  else()
    onward_fetch(source ${name}-${ARG_VERSION} ${ARG_PACKAGE} ${ARG_URL} ${ARG_SHA256} ${ARG_ONLY})
    set(licence ${source}/${ARG_LICENCE})
  endif()
  set(source ${source} PARENT_SCOPE)
  if(ARG_LICENCE AND EXISTS ${licence})
    install(FILES ${licence} DESTINATION ${ONWARD_SHARE}/doc/onward/licences RENAME ${name}.txt)
  elseif(ARG_LICENCE)
    install(CODE "message(WARNING \"The licence of ${name} was not found. To redistribute this build, set ONWARD_FETCH=all.\")")
  endif()
endfunction()

# Defines the target dep::NAME. The system must have HEADER, and ARCHIVE unless the library is only headers.
# If a release is fetched instead, its headers are in its folder INCLUDE, and its SOURCES are compiled.
function(onward_library name)
  cmake_parse_arguments(ARG "" "HEADER;ARCHIVE;INCLUDE" "SOURCES;DEFINITIONS" ${ARGN})
  find_path(${name}_INCLUDE_DIR ${ARG_HEADER} PATH_SUFFIXES ${name}3)  # Eigen's headers are in eigen3.
  if(ARG_ARCHIVE)
    find_library(${name}_ARCHIVE ${ARG_ARCHIVE})
  endif()
  set(is_on_system OFF)
  if(${name}_INCLUDE_DIR AND (${name}_ARCHIVE OR NOT ARG_ARCHIVE))
    set(is_on_system ON)
  endif()
  onward_provide(${name} ${is_on_system} ${ARG_UNPARSED_ARGUMENTS})

  add_library(dep::${name} INTERFACE IMPORTED)
  if(NOT source)
    target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(dep::${name} INTERFACE ${${name}_ARCHIVE})
    return()
  endif()
  target_include_directories(dep::${name} INTERFACE ${source}/${ARG_INCLUDE})
  if(ARG_SOURCES)
    list(TRANSFORM ARG_SOURCES PREPEND ${source}/)
    file(GLOB sources ${ARG_SOURCES})
    add_library(fetched_${name} STATIC ${sources})
    target_include_directories(fetched_${name} PRIVATE ${source}/${ARG_INCLUDE})
    target_compile_definitions(fetched_${name} PRIVATE ${ARG_DEFINITIONS})
    target_compile_options(fetched_${name} PRIVATE -w)
    set_target_properties(fetched_${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(dep::${name} INTERFACE fetched_${name})
  endif()
endfunction()

# Some HEADERs are not the library's main header, but one that versions which are too old do not have.
onward_library(boost VERSION 1.84.0 PACKAGE libboost-dev LICENCE LICENSE_1_0.txt
  URL https://archives.boost.io/release/1.84.0/source/boost_1_84_0.tar.bz2
  SHA256 cc4b893acf645c9d4b698e9a0f08ca8846aa5d6c68275c14c3e7949c24109454
  ONLY boost_1_84_0/boost boost_1_84_0/LICENSE_1_0.txt
  HEADER boost/math/statistics/univariate_statistics.hpp)
onward_library(cli11 VERSION 2.3.2 PACKAGE libcli11-dev LICENCE LICENSE
  URL https://github.com/CLIUtils/CLI11/archive/v2.3.2.tar.gz
  SHA256 aac0ab42108131ac5d3344a9db0fdf25c4db652296641955720a4fbe52334e22
  HEADER CLI/CLI.hpp INCLUDE include)
onward_library(eigen VERSION 3.4.0 PACKAGE libeigen3-dev LICENCE COPYING.MPL2
  URL https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
  SHA256 8586084f71f9bde545ee7fa6d00288b264a2b7ac3607b974e54d13e7162c1c72
  HEADER Eigen/Cholesky)
onward_library(fmt VERSION 9.1.0 PACKAGE libfmt-dev LICENCE LICENSE.rst
  URL https://github.com/fmtlib/fmt/archive/9.1.0.tar.gz
  SHA256 5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2
  HEADER fmt/std.h INCLUDE include)
onward_library(lbfgspp VERSION 0.3.0 PACKAGE liblbfgspp-dev LICENCE LICENSE.md
  URL https://github.com/yixuan/LBFGSpp/archive/refs/tags/v0.3.0.tar.gz
  SHA256 490720b9d5acce6459cb0336ca3ae0ffc48677225f0ebfb35c9bef6baefdfc6a
  HEADER LBFGSB.h INCLUDE include)
onward_library(protozero VERSION 1.7.1 PACKAGE libprotozero-dev LICENCE LICENSE.md
  URL https://github.com/mapbox/protozero/archive/v1.7.1.tar.gz
  SHA256 27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99
  HEADER protozero/pbf_writer.hpp INCLUDE include)
# RapidJSON is pinned to a commit, because its last release, from 2016, does not compile with g++ 14.
onward_library(rapidjson VERSION ab1842a2 PACKAGE rapidjson-dev LICENCE license.txt
  URL https://github.com/Tencent/rapidjson/archive/ab1842a2dae061284c0a62dca1cc6d5e7e37e346.tar.gz
  SHA256 39f96f17b40f7201042c9b45d6444cb7eae1b7adfb7455412a86f6140450d32d
  HEADER rapidjson/reader.h INCLUDE include)
# RE2 is pinned to a release from before 2023, because later ones need Abseil.
onward_library(re2 VERSION 2022-06-01 PACKAGE libre2-dev LICENCE LICENSE
  URL https://github.com/google/re2/archive/2022-06-01.tar.gz
  SHA256 f89c61410a072e5cbcf8c27e3a778da7d6fd2f2b5b1445cd4f4508bee946ab0f
  HEADER re2/re2.h ARCHIVE libre2.a SOURCES re2/*.cc util/rune.cc util/strutil.cc)
# SQLite is in the public domain, so it has no licence to install.
onward_library(sqlite VERSION 3.40.1 PACKAGE libsqlite3-dev
  URL https://www.sqlite.org/2022/sqlite-autoconf-3400100.tar.gz
  SHA256 2c5dea207fa508d765af1ef620b637dcb06572afa6f01f0815bd5bbf864b33d9
  HEADER sqlite3.h ARCHIVE libsqlite3.a SOURCES sqlite3.c
  DEFINITIONS SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_OMIT_LOAD_EXTENSION)
onward_library(utf8proc VERSION 2.8.0 PACKAGE libutf8proc-dev LICENCE LICENSE.md
  URL https://github.com/JuliaStrings/utf8proc/archive/v2.8.0.tar.gz
  SHA256 a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc
  HEADER utf8proc.h ARCHIVE libutf8proc.a SOURCES utf8proc.c)
onward_library(xxhash VERSION 0.8.1 PACKAGE libxxhash-dev LICENCE LICENSE
  URL https://github.com/Cyan4973/xxHash/archive/v0.8.1.tar.gz
  SHA256 3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c
  HEADER xxhash.h ARCHIVE libxxhash.a SOURCES xxhash.c)
onward_library(yaml VERSION 0.2.5 PACKAGE libyaml-dev LICENCE License
  URL https://github.com/yaml/libyaml/archive/0.2.5.tar.gz
  SHA256 fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e
  HEADER yaml.h ARCHIVE libyaml.a INCLUDE include SOURCES src/*.c
  DEFINITIONS YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
onward_library(zlib VERSION 1.3.1 PACKAGE zlib1g-dev LICENCE LICENSE
  URL https://zlib.net/fossils/zlib-1.3.1.tar.gz
  SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
  HEADER zlib.h ARCHIVE libz.a SOURCES adler32.c compress.c crc32.c deflate.c trees.c zutil.c)

# A system's RE2 may be built on Abseil, whose archives depend on each other in no simple order.
if(NOT TARGET fetched_re2)
  file(STRINGS ${re2_INCLUDE_DIR}/re2/re2.h re2_needs_abseil REGEX "#include \"absl/")
endif()
if(re2_needs_abseil)
  get_filename_component(re2_folder ${re2_ARCHIVE} DIRECTORY)
  file(GLOB abseil_archives ${re2_folder}/libabsl_*.a)
  target_link_libraries(dep::re2 INTERFACE -Wl,--start-group ${abseil_archives} -Wl,--end-group)
  install(FILES /usr/share/doc/libabsl-dev/copyright DESTINATION ${ONWARD_SHARE}/doc/onward/licences RENAME abseil.txt OPTIONAL)
endif()

# The report's page embeds Preact and Chart.js, and esbuild bundles the page's own code.
# The page needs Preact 10. Debian 12's package is Preact 8, which lacks this file and is therefore not used.
find_file(PREACT_JS preact.umd.js PATHS /usr/share/nodejs/preact/dist)
onward_provide(preact ${PREACT_JS} VERSION 10.29.8 PACKAGE node-preact LICENCE LICENSE
  URL https://registry.npmjs.org/preact/-/preact-10.29.8.tgz
  SHA256 b18cb0a457f3d43c7bb30391a74ade7d13e03bc6e77915e061c70c0fe1123299)
if(source)
  set(PREACT_JS ${source}/dist/preact.umd.js)
endif()

find_file(CHART_JS NAMES chart.umd.js chart.min.js PATHS /usr/share/javascript/chart.js)
onward_provide(chart.js ${CHART_JS} VERSION 3.9.1 PACKAGE libjs-chart.js LICENCE LICENSE.md
  URL https://registry.npmjs.org/chart.js/-/chart.js-3.9.1.tgz
  SHA256 111e0751796f087a51e94dfed910ccfb1278fd30e584a6e48514dba9ae7e72c6)
if(source)
  set(CHART_JS ${source}/dist/chart.min.js)
  # Chart.js contains this library, but its release lacks the library's licence.
  onward_provide(kurkle-color OFF VERSION 0.2.1 PACKAGE libjs-chart.js LICENCE LICENSE.md
    URL https://registry.npmjs.org/@kurkle/color/-/color-0.2.1.tgz
    SHA256 1e86a9f45a38119655f3ea6ae547ea0cf59c3e51018eb36da9e245594ea952aa)
endif()

find_program(ESBUILD esbuild)
if(CMAKE_HOST_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(esbuild_release URL https://registry.npmjs.org/@esbuild/linux-arm64/-/linux-arm64-0.17.0.tgz
                      SHA256 9bda92d85337be3499f9cfce7dbbe3dfba123b03f93829a354d9b933cb742bdd)
else()
  set(esbuild_release URL https://registry.npmjs.org/@esbuild/linux-x64/-/linux-x64-0.17.0.tgz
                      SHA256 e170e436f83a6139826f6c6c01f98f08e0af29ea7adb3778ba9dd5dc4d6da8cd)
endif()
onward_provide(esbuild ${ESBUILD} VERSION 0.17.0 PACKAGE esbuild ${esbuild_release})
if(source)
  set(ESBUILD ${source}/bin/esbuild)
endif()
