#pragma once

#include "base/trial_id.h"
#include "spec/spec.h"

// A trial's id comes from what it is. Runs on disk depend on every detail here, so none of it can change.
namespace onward {

// A cell's parameters count as the sum of their hashes, which is the same in any order.
uint64_t param_hash(std::string_view name, const Value& value);
uint64_t params_hash(const Fields& params);
uint64_t cell_hash(std::string_view scenario, uint64_t params_hash);

// What all trials of a scenario share: seed, command, env, files and hardware.
uint64_t context_hash(const Scenario& scenario);

TrialId trial_id(uint64_t context_hash, uint64_t cell_hash, uint32_t repeat);
TrialId trial_id(const Scenario& scenario, const Fields& params, uint32_t repeat);

}  // namespace onward
