#include "tuning/samplers/registry.h"

#include "tuning/samplers/gp.h"
#include "tuning/samplers/largest.h"
#include "tuning/samplers/random_sampler.h"
#include "tuning/samplers/sobol.h"
#include "tuning/samplers/tpe.h"

namespace onward {

const std::vector<const Sampler*>& all_samplers() {
  // A sampler's position is part of a fingerprint in the journal, so add new ones only at the end.
  static const std::vector<const Sampler*> samplers{
      &random_sampler(), &sobol_sampler(), &tpe_sampler(), &gp_sampler(), &largest_sampler(),
  };
  return samplers;
}

SamplerChoice choose_sampler(const Space& space, uint32_t trials) {
  constexpr uint32_t kMaxTrialsForGp = 500;
  constexpr size_t kMaxParametersForGp = 40;
  double points = 1;
  for (const Domain& domain : space) points *= domain.size();
  if (points <= trials) return {&sobol_sampler(), "there are enough trials for every point of the space"};
  if (trials <= gp_sampler().startup_points()) {
    return {&sobol_sampler(), "there are too few trials to learn from"};
  }
  if (trials > kMaxTrialsForGp) return {&tpe_sampler(), "it stays quick with so many trials"};
  if (space.size() > kMaxParametersForGp) return {&tpe_sampler(), "it stays quick with so many parameters"};
  return {&gp_sampler(), "it learns the most from each trial"};
}

Strings sampler_names() {
  Strings names;
  for (const Sampler* sampler : all_samplers()) names.emplace_back(sampler->name());
  return names;
}

}  // namespace onward
