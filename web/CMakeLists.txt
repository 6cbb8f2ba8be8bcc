# Builds the library onward_page, which holds the whole page as one string: index.html, with the styles, the scripts,
# Preact and Chart.js inside it.
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/* styles/*)
add_custom_command(
  OUTPUT page.cpp
  COMMAND ${ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/src/main.js ${CMAKE_CURRENT_SOURCE_DIR}/styles/main.css --bundle --minify
          --outdir=. --entry-names=[name] --log-level=warning
  COMMAND ${CMAKE_COMMAND} -DINDEX=${CMAKE_CURRENT_SOURCE_DIR}/index.html -DPREACT_JS=${PREACT_JS} -DCHART_JS=${CHART_JS}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
  DEPENDS index.html ${page_sources} ${PREACT_JS} ${CHART_JS} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
  COMMENT "Bundling the page"
  VERBATIM)
add_library(onward_page STATIC page.cpp)
set_target_properties(onward_page PROPERTIES UNITY_BUILD OFF)
