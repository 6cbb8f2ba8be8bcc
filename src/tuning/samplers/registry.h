#pragma once

#include "base/text.h"
#include "tuning/samplers/sampler.h"

namespace onward {

// Returns every sampler. The first is the default.
const std::vector<const Sampler*>& all_samplers();
Strings sampler_names();

}  // namespace onward
