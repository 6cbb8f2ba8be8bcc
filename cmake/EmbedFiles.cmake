# Writes python_files.cpp, which lists the path and the text of each Python file under SOURCE. The files of
# startup/ lose that folder's name, because Python looks for them at the top of its path.
file(GLOB paths RELATIVE ${SOURCE} ${SOURCE}/onward/*.py ${SOURCE}/startup/*.py)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${SOURCE}/${path} text)
  string(REGEX REPLACE "^startup/" "" name ${path})
  string(APPEND entries "\"${name}\", R\"python(${text})python\",\n")
endforeach()
file(WRITE python_files.cpp
  "namespace onward {\nconst char* const* python_files() {\nstatic const char* const files[] = {\n${entries}nullptr};\nreturn files;\n}\n}\n")
