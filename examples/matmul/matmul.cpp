// Times C = A * B for one shape and data type, checks the product, and reports the speed to Onward.
// Usage: matmul M N K float32|float64|int32

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

struct Shape {
  size_t m;
  size_t n;
  size_t k;
};

// Returns a matrix of small whole numbers, so that the product is exact in every type and can be checked with
// ==.
template <class T>
std::vector<T> filled(size_t size, size_t stride) {
  std::vector<T> matrix(size);
  for (size_t i = 0; i < size; ++i) matrix[i] = static_cast<T>(i * stride % 5);
  return matrix;
}

template <class T>
void multiply(const Shape& shape, const T* a, const T* b, T* __restrict c) {
  constexpr size_t kBlock = 64;  // rows of B that stay in the cache together
  std::fill_n(c, shape.m * shape.n, T{});
  for (size_t block = 0; block < shape.k; block += kBlock) {
    for (size_t row = 0; row < shape.m; ++row) {
      for (size_t inner = block; inner < std::min(block + kBlock, shape.k); ++inner) {
        const T factor = a[row * shape.k + inner];
        for (size_t column = 0; column < shape.n; ++column) {
          c[row * shape.n + column] += factor * b[inner * shape.n + column];
        }
      }
    }
  }
}

template <class T>
int benchmark(const Shape& shape) {
  using Clock = std::chrono::steady_clock;
  const std::vector<T> a = filled<T>(shape.m * shape.k, 3);
  const std::vector<T> b = filled<T>(shape.k * shape.n, 7);
  std::vector<T> c(shape.m * shape.n);

  double best_s = 1e9;
  for (const auto until = Clock::now() + std::chrono::milliseconds(200); Clock::now() < until;) {
    const auto start = Clock::now();
    multiply(shape, a.data(), b.data(), c.data());
    best_s = std::min(best_s, std::chrono::duration<double>(Clock::now() - start).count());
  }

  T corner{};
  for (size_t inner = 0; inner < shape.k; ++inner) {
    corner += a[(shape.m - 1) * shape.k + inner] * b[(inner + 1) * shape.n - 1];
  }
  if (corner != c.back()) {
    std::cerr << "error: the product is wrong\n";
    return 1;
  }

  const double gflops = 2e-9 * static_cast<double>(shape.m * shape.n * shape.k) / best_s;
  std::cout << gflops << " GFLOPS\n";
  if (const char* path = std::getenv("ONWARD_METRICS")) {
    std::ofstream(path, std::ios::app)
        << "{\"gflops\": " << gflops << ", \"multiply_s\": " << best_s << "}\n";
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const auto size = [&](int index) { return argc == 5 ? std::strtoul(argv[index], nullptr, 10) : 0; };
  const Shape shape{size(1), size(2), size(3)};
  const std::string type = shape.m > 0 && shape.n > 0 && shape.k > 0 ? argv[4] : "";
  if (type == "float32") return benchmark<float>(shape);
  if (type == "float64") return benchmark<double>(shape);
  if (type == "int32") return benchmark<int32_t>(shape);
  std::cerr << "usage: matmul M N K float32|float64|int32\n";
  return 2;
}
