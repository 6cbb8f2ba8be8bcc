#pragma once

#include "tuning/samplers/sampler.h"

namespace onward {

// Bayesian optimisation, which tries the point whose expected improvement is highest by a Gaussian process.
const Sampler& gp_sampler();

}  // namespace onward
