#pragma once

#include "tuning/samplers/sampler.h"

namespace onward {

// Finds the largest value of one integer parameter that does not run out of memory. It doubles the value from
// the lowest up, and then bisects.
const Sampler& largest_sampler();

}  // namespace onward
