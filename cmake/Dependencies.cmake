# Everything is linked statically, because the binary is copied to machines that have only libc and libm.

# Defines the target dep::NAME from a header and, unless the library is header-only, an archive.
function(onward_dependency name)
  cmake_parse_arguments(ARG "" "HEADER;ARCHIVE;PACKAGE" "" ${ARGN})
  add_library(dep::${name} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR ${ARG_HEADER})
  if(ARG_ARCHIVE)
    find_library(${name}_ARCHIVE ${ARG_ARCHIVE})
    target_link_libraries(dep::${name} INTERFACE ${${name}_ARCHIVE})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (ARG_ARCHIVE AND NOT ${name}_ARCHIVE))
    message(FATAL_ERROR "${name} was not found. On Debian and Ubuntu it is in the package ${ARG_PACKAGE}.")
  endif()
  target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

onward_dependency(cli11 HEADER CLI/CLI.hpp PACKAGE libcli11-dev)
onward_dependency(fmt HEADER fmt/core.h PACKAGE libfmt-dev)
onward_dependency(rapidjson HEADER rapidjson/reader.h PACKAGE rapidjson-dev)
onward_dependency(sqlite HEADER sqlite3.h ARCHIVE libsqlite3.a PACKAGE libsqlite3-dev)
onward_dependency(utf8proc HEADER utf8proc.h ARCHIVE libutf8proc.a PACKAGE libutf8proc-dev)
onward_dependency(xxhash HEADER xxhash.h ARCHIVE libxxhash.a PACKAGE libxxhash-dev)
onward_dependency(yaml HEADER yaml.h ARCHIVE libyaml.a PACKAGE libyaml-dev)
onward_dependency(re2 HEADER re2/re2.h ARCHIVE libre2.a PACKAGE libre2-dev)
find_package(Threads REQUIRED)

# Since 2023 RE2 is built on Abseil, whose archives depend on each other in no simple order.
file(STRINGS ${re2_INCLUDE_DIR}/re2/re2.h re2_needs_abseil REGEX "#include \"absl/")
if(re2_needs_abseil)
  get_filename_component(re2_folder ${re2_ARCHIVE} DIRECTORY)
  file(GLOB abseil_archives ${re2_folder}/libabsl_*.a)
  target_link_libraries(dep::re2 INTERFACE -Wl,--start-group ${abseil_archives} -Wl,--end-group)
endif()
