#include "base/status.h"

#include <algorithm>
#include <numeric>

namespace onward {

std::optional<Status> status_named(std::string_view name) {
  const auto* found = std::ranges::find(kStatusNames, name);
  if (found == kStatusNames.end()) return std::nullopt;
  return static_cast<Status>(found - kStatusNames.begin());
}

uint64_t StatusCounts::count_if(bool (*test)(Status)) const {
  uint64_t sum = 0;
  for_each_present([&](Status status, uint64_t count) { sum += test(status) ? count : 0; });
  return sum;
}

uint64_t StatusCounts::total() const { return std::accumulate(counts_.begin(), counts_.end(), uint64_t{0}); }

}  // namespace onward
