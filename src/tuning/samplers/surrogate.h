#pragma once

#include "tuning/regression/gaussian_process.h"
#include "tuning/samplers/sampler.h"

// Fits Gaussian processes to a search's observations.
namespace onward {

// Fits one value of each of some observations, of which there must be from 1 to GaussianProcess::kMaxPoints.
GaussianProcess fit_surrogate(const Space& space, std::span<const Observation* const> observations,
                              const std::function<double(const Observation&)>& value_of,
                              const std::stop_token& stop = {});

// Fits their first costs. A cost at which ASHA stopped a trial cannot be compared with a final one, so if
// there are such it fits their ranks instead.
GaussianProcess fit_costs(const Space& space, std::span<const Observation* const> observations,
                          const std::stop_token& stop = {});

}  // namespace onward
