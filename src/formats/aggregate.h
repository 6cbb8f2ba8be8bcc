#pragma once

#include <cstdint>
#include <string>

namespace onward {

// What a file says about the repeats of one metric, where it has only their statistics. Their mean is the
// metric's value.
struct Aggregate {
  std::string metric;
  uint32_t count = 0;
  double stddev = 0;  // the sample standard deviation
  double median = 0;  // NaN if the file has none
};

}  // namespace onward
