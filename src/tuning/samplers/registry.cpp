#include "tuning/samplers/registry.h"

#include "tuning/samplers/random_sampler.h"
#include "tuning/samplers/sobol.h"
#include "tuning/samplers/tpe.h"

namespace onward {

const std::vector<const Sampler*>& all_samplers() {
  // A sampler's position is part of a fingerprint in the journal, so add new ones only at the end.
  static const std::vector<const Sampler*> samplers{
      &random_sampler(),
      &sobol_sampler(),
      &tpe_sampler(),
  };
  return samplers;
}

Strings sampler_names() {
  Strings names;
  for (const Sampler* sampler : all_samplers()) names.emplace_back(sampler->name());
  return names;
}

}  // namespace onward
