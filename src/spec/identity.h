#pragma once

#include "base/trial_id.h"
#include "spec/spec.h"

// Computes a trial's id, which is a hash of all that decides its result. A resume finds finished trials by
// it, so runs on disk depend on every detail here, and none of it may change.
namespace onward {

// The hash of a cell's parameters is the sum of their own hashes, so their order does not matter.
uint64_t param_hash(std::string_view name, const Value& value);
uint64_t params_hash(const Fields& params);
uint64_t cell_hash(std::string_view scenario, uint64_t params_hash);

// Hashes what all trials of a scenario share: the seed, the command, `env`, the files and the hardware.
uint64_t context_hash(const Scenario& scenario);
// Adds the code of the cell's revision to the scenario's `context`, if the spec has `revisions`.
uint64_t with_revision(uint64_t context, const Scenario& scenario, const Fields& params);

TrialId trial_id(uint64_t context_hash, uint64_t cell_hash, uint32_t repeat);
TrialId trial_id(const Scenario& scenario, const Fields& params, uint32_t repeat);

}  // namespace onward
