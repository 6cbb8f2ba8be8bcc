setup: make --silent
command: ./matmul {{M}} {{N}} {{K}} {{dtype}}
table: shapes.csv                # one shape a row, crossed with the matrix
matrix:
  dtype: [float32, float64, int32]
repeat: 2
parallel: 1                      # so that trials do not compete for the cache
resources: {cpus: 1, memory: 256M}           # the last shape needs more
timeout: 1m
identity: {files: [matmul.cpp, Makefile]}    # an edit to these outdates the results
