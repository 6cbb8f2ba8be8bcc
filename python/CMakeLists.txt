# Builds the library onward_python, which holds the Python package and its start-up file as text. A trial's own
# Python then needs no installation.
file(GLOB python_sources CONFIGURE_DEPENDS onward/*.py startup/*.py)
add_custom_command(
  OUTPUT python_files.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPython.cmake
  DEPENDS ${python_sources} ${PROJECT_SOURCE_DIR}/cmake/EmbedPython.cmake
  COMMENT "Embedding the Python package"
  VERBATIM)
add_library(onward_python STATIC python_files.cpp)
set_target_properties(onward_python PROPERTIES UNITY_BUILD OFF)
