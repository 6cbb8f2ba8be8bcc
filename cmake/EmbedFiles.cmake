# Writes FUNCTION.cpp, which defines that function. It returns the path and the text of each file under SOURCE that
# PATTERNS matches, in turn, and then a null. The files of startup/ lose that folder's name, because Python looks for
# them at the top of its path.
list(TRANSFORM PATTERNS PREPEND ${SOURCE}/)
file(GLOB paths RELATIVE ${SOURCE} ${PATTERNS})
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${SOURCE}/${path} text)
  string(REGEX REPLACE "^startup/" "" name ${path})
  string(APPEND entries "\"${name}\", R\"embedded(${text})embedded\",\n")
endforeach()
file(WRITE ${FUNCTION}.cpp
  "namespace onward {\nconst char* const* ${FUNCTION}() {\nstatic const char* const files[] = {\n${entries}nullptr};\nreturn files;\n}\n}\n")
