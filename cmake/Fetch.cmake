# Fetches the pinned release of a dependency that the system lacks. docs/install.md describes this for users.
set(ONWARD_FETCH "$ENV{ONWARD_FETCH}" CACHE STRING "Dependencies to fetch even if the system has them, or 'all'")
set(ONWARD_DOWNLOADS "$ENV{ONWARD_DOWNLOADS}" CACHE PATH "Where fetched releases are looked for and kept")
if(NOT ONWARD_DOWNLOADS)
  set(ONWARD_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads)
endif()

# Downloads, checks and unpacks a release, and sets `result` to its folder. Any further arguments are patterns, and only
# the paths that match them are unpacked.
function(onward_fetch result release package url sha256)
  set(folder ${ONWARD_DOWNLOADS}/${release})
  set(${result} ${folder} PARENT_SCOPE)
  if(IS_DIRECTORY ${folder})
    return()
  endif()

  set(archive ${folder}.tar)
  if(NOT EXISTS ${archive})
    message(STATUS "Fetching ${url}")
    file(DOWNLOAD ${url} ${archive}.part STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
    list(POP_FRONT status code)
    if(code)
      file(REMOVE ${archive}.part)
      message(FATAL_ERROR "${release} is needed, and could not be fetched: ${status}\n"
                          "Install the package ${package} (so named on Debian and Ubuntu) if yours is recent enough, "
                          "or save\n  ${url}\nas\n  ${archive}\n"
                          "The variable ONWARD_DOWNLOADS can name another folder.")
    endif()
    file(RENAME ${archive}.part ${archive})
  endif()
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} is not ${release}: its SHA-256 should be ${sha256}. Delete it, or install the package ${package}.")
  endif()

  # The folder gets its final name only once it is complete, so that an interrupted build does not leave half a release.
  file(REMOVE_RECURSE ${folder}.part)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder}.part PATTERNS ${ARGN})
  file(GLOB top ${folder}.part/*)
  file(RENAME ${top} ${folder})
  file(REMOVE_RECURSE ${folder}.part)
endfunction()
