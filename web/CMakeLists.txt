# Makes the page one string in the library onward_page: index.html with the styles, the scripts and Chart.js.
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS src/* styles/*)
add_custom_command(
  OUTPUT page.cpp
  COMMAND ${ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/src/main.js ${CMAKE_CURRENT_SOURCE_DIR}/styles/main.css --bundle --minify
          --outdir=. --entry-names=[name] --log-level=warning
  COMMAND ${CMAKE_COMMAND} -DINDEX=${CMAKE_CURRENT_SOURCE_DIR}/index.html -DCHART_JS=${CHART_JS}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
  DEPENDS index.html ${page_sources} ${CHART_JS} ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
  COMMENT "Bundling the page"
  VERBATIM)
add_library(onward_page STATIC page.cpp)
set_target_properties(onward_page PROPERTIES UNITY_BUILD OFF)
