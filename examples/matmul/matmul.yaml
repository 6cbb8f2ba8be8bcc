setup: make --silent
command: ./matmul {{M}} {{N}} {{K}} {{dtype}}
table: shapes.csv                # one shape a row, crossed with the matrix
matrix:
  dtype: [float32, float64, int32]
repeat: 2
timeout: 1m
identity: {files: [matmul.cpp, Makefile]}    # an edit to these outdates the results
