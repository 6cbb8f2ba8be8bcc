#pragma once

#include "tuning/samplers/sampler.h"

namespace onward {

// Draws Sobol's sequence, which covers the space more evenly than chance does. Each study's seed gives its
// own scrambling of it.
const Sampler& sobol_sampler();

}  // namespace onward
