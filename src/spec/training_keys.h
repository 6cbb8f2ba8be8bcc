#pragma once

#include "spec/key.h"
#include "spec/scenario_context.h"
#include "spec/spec.h"

namespace onward {

// The keys of a trial that saves and resumes: `steps`, `checkpoints` and `resume_args`.
const Keys<Scenario>& training_keys();

// Reads those keys, and sets their defaults. The scenario's launch keys must have been read.
void read_training_keys(const YamlNode& node, Scenario& scenario);
// Sets or checks `keep_best`, which depends on the objective. The analysis keys must have been read.
void finish_keep_best(const YamlNode& node, Scenario& scenario);
// Throws if the rest of the scenario would keep the callback of `trainer` from working.
void check_trainer(const ScenarioContext& context);

}  // namespace onward
