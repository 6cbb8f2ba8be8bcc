# Lists what `cmake --install` and pip install, and what CPack puts in the tarball.

# The binary writes its own man page and completions.
function(onward_install_output file destination)
  set(path ${PROJECT_BINARY_DIR}/generated/${file})
  add_custom_command(OUTPUT ${path} COMMAND onward ${ARGN} > ${path} DEPENDS onward)
  add_custom_target(generate_${file} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${destination})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
onward_install_output(onward.1 ${ONWARD_SHARE}/man/man1 man-page)
onward_install_output(onward ${ONWARD_SHARE}/bash-completion/completions completions bash)
onward_install_output(_onward ${ONWARD_SHARE}/zsh/site-functions completions zsh)
install(FILES LICENSE README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${ONWARD_SHARE}/doc/onward)
install(DIRECTORY docs examples DESTINATION ${ONWARD_SHARE}/doc/onward REGEX "/(runs|__pycache__|matmul/matmul)$" EXCLUDE)

# A wheel installs the binary as a script, which puts it on the PATH without a Python wrapper.
set(binaries bin)
if(SKBUILD)
  set(binaries ${SKBUILD_SCRIPTS_DIR})
endif()
install(TARGETS onward DESTINATION ${binaries})
# conda's compiler adds an RPATH into its own environment. It is removed, so that no other machine looks for libc there.
install(CODE "cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${binaries}\" onward OUTPUT_VARIABLE installed)")
install(CODE [[file(RPATH_REMOVE FILE "$ENV{DESTDIR}${installed}")]])
if(SKBUILD)
  return()
endif()

install(DIRECTORY python/onward DESTINATION ${ONWARD_SHARE}/onward/python PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME onward-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
