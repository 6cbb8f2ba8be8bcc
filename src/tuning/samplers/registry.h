#pragma once

#include "base/text.h"
#include "tuning/samplers/sampler.h"

namespace onward {

// Returns every sampler. The first is the default.
const std::vector<const Sampler*>& all_samplers();
Strings sampler_names();

// What `method: auto` stands for.
struct SamplerChoice {
  const Sampler* sampler = nullptr;
  std::string_view reason;
};
SamplerChoice choose_sampler(const Space& space, uint32_t trials);

}  // namespace onward
