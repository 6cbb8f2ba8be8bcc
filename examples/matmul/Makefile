CXXFLAGS = -std=c++17 -O3 -march=native

matmul: matmul.cpp
