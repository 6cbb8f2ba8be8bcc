#pragma once

#include <span>

#include "spec/tuning.h"

// The two random choices of population-based training: whom a member copies, and how its parameters change.
namespace onward {

// The step of a member's latest checkpoint, and its cost there. A lower cost is better.
struct MemberScore {
  double cost = 0;
  int64_t step = 0;
};

// If `member` is among the worst, returns one of the best for it to copy. The donor must be beyond
// `after_step`, the member's previous ranking. Otherwise two members could keep sending each other back to
// earlier steps, and the run would never finish.
std::optional<size_t> choose_donor(std::span<const MemberScore> population, size_t member, int64_t after_step,
                                   const Pbt& rules, Random& random);

// Returns `params` with a new value for each parameter of `mutate`.
Fields explore(Fields params, const Pbt& rules, Random& random);

}  // namespace onward
