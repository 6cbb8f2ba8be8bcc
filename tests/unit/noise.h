#pragma once

#include <cmath>
#include <numbers>
#include <random>

namespace onward {

// These use the engine's own output, which unlike the standard distributions is the same in every library.
inline double uniform_noise(std::mt19937_64& random) {
  return (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53;
}

inline double gaussian(std::mt19937_64& random) {
  const double radius = std::sqrt(-2 * std::log(uniform_noise(random)));
  return radius * std::cos(2 * std::numbers::pi * uniform_noise(random));
}

}  // namespace onward
