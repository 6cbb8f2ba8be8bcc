#pragma once

#include <cmath>
#include <numbers>

#include "base/hash.h"

namespace onward {

// Random numbers that follow from a seed alone, and are the same on every machine. The standard library's
// distributions are not used, because they differ between libraries. One thread at a time may use an object.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  // Returns a number strictly between 0 and 1.
  double unit() {
    return (static_cast<double>(Hasher().add(seed_).add(count_++).digest() >> 12) + 0.5) * 0x1p-52;
  }
  size_t below(size_t limit) { return static_cast<size_t>(unit() * static_cast<double>(limit)); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(unit()));
    return radius * std::cos(2 * std::numbers::pi * unit());
  }

 private:
  uint64_t seed_;
  uint64_t count_ = 0;
};

}  // namespace onward
