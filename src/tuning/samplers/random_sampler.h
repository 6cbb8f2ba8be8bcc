#pragma once

#include "tuning/samplers/sampler.h"

namespace onward {

// Draws each point independently of all others.
const Sampler& random_sampler();

}  // namespace onward
