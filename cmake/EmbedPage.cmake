# Writes page.cpp, which holds the page with its styles and scripts. web/CMakeLists.txt runs this script in its build
# folder, where esbuild has left main.js and main.css.
file(READ ${INDEX} page)
file(READ main.css styles)

# Every report is a copy of Preact, whose file has no notice of its own.
set(scripts "<!-- Includes Preact, (c) 2015-present Jason Miller, under the MIT License. -->")
foreach(path IN ITEMS ${PREACT_JS} ${CHART_JS} main.js)
  file(READ ${path} script)
  # A browser's developer tools would try to download the source map.
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" script "${script}")
  string(APPEND scripts "\n<script nonce=\"%NONCE%\">${script}</script>")
endforeach()

string(REPLACE "<style></style>" "<style>${styles}</style>" page "${page}")
string(REPLACE "<!-- scripts -->" "${scripts}" page "${page}")
file(WRITE page.cpp "namespace onward {\nconst char* page_template() { return R\"page(${page})page\"; }\n}\n")
