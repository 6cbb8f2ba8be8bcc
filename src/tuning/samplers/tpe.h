#pragma once

#include "tuning/samplers/sampler.h"

namespace onward {

// The tree-structured Parzen estimator of Bergstra et al. (2011), with the joint kernels of Falkner et al.
// (2018). It proposes points that are likelier among the good results than among the rest. Until there is a
// result to learn from, it draws Sobol's sequence.
const Sampler& tpe_sampler();

}  // namespace onward
