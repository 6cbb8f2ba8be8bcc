#pragma once

#include <span>

#include "tuning/samplers/space.h"

// Population-based training (Jaderberg et al., 2017).
namespace onward {

// A member's latest checkpoint, and its score there. A lower cost is better.
struct MemberScore {
  double cost = 0;
  int64_t step = 0;
};

// If `member` is among the worst, one of the best to take after. Only one beyond `after_step` will do, so
// that members cannot wind each other back for ever.
std::optional<size_t> choose_donor(std::span<const MemberScore> population, size_t member, int64_t after_step,
                                   const Pbt& rules, Random& random);

// The donor's parameters, with those of `mutate` changed.
Fields explore(Fields params, const Pbt& rules, Random& random);

}  // namespace onward
