#pragma once

#include "tuning/samplers/sampler.h"

// The settings of `search`, `confirm`, `asha` and `pbt`, which docs/search.md explains, and of a `repeat`
// with a precision.
namespace onward {

constexpr uint32_t kMaxSearched = 1'000'000;
constexpr uint32_t kMaxPreciseRepeats = 1000;

// A search over parameters.
struct Search {
  const Sampler* sampler = nullptr;
  uint32_t trials = 0;        // It draws this many points for each cell of the matrix.
  Space space;                // The domains are sorted by name.
  std::vector<Fields> start;  // The points to try first, which may lack parameters.
  uint64_t fingerprint = 0;   // A hash of all but `trials`. It is journaled with each point.
  std::string_view reason;    // Why `method: auto` chose the sampler.

  // Returns how many points it usually draws. Only a search that bisects draws fewer than `trials`.
  uint32_t expected_trials() const {
    if (!sampler->bisects()) return trials;
    return std::min(trials, 2 * static_cast<uint32_t>(std::ceil(std::log2(space.front().size()))) + 1);
  }
};

// After a search, its `top` cells each get `repeat` more trials, by which the winner is chosen.
struct Confirm {
  uint32_t top = 3;
  uint32_t repeat = 5;
};

// A `repeat` that goes on until each cell's mean is known well enough.
struct Precision {
  double share = 0.02;  // Half the interval's width must be at most this share of the mean.
  uint32_t max_repeats = 30;
  Strings metrics;  // If it is empty, those that `compare` takes by default apply.
};

// Asynchronous successive halving, which stops the trials that start badly.
struct Asha {
  int64_t min_steps = 1;
  double factor = 4;
};

// Population-based training, in which the worst members copy the best.
struct Pbt {
  int64_t interval = 1;
  int64_t burn_in = 0;
  double quantile = 0.25;
  double resample = 0.25;
  std::vector<double> factors{0.8, 1.2};
  bool sync = false;
  Space mutate;
};

}  // namespace onward
