# Run by web/CMakeLists.txt in its build folder, where esbuild has left main.js and main.css. Writes page.cpp.
file(READ ${INDEX} page)
file(READ main.css styles)
file(READ main.js script)
file(READ ${CHART_JS} charts)
# A browser's developer tools would ask for the map.
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" charts "${charts}")

string(REPLACE "<style></style>" "<style>${styles}</style>" page "${page}")
string(REPLACE "<!-- scripts -->" "<script nonce=\"%NONCE%\">${charts}</script>\n<script nonce=\"%NONCE%\">${script}</script>"
               page "${page}")
file(WRITE page.cpp "namespace onward {\nconst char* page_template() { return R\"page(${page})page\"; }\n}\n")
