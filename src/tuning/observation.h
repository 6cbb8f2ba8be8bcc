#pragma once

#include "model/state.h"
#include "spec/spec.h"

namespace onward {

// Sets all of `seen` but its point from the repeats of one cell. The cell counts by their mean, and breaks a
// constraint if any of them does. One that ASHA stopped is worse than any that got further.
void observe_trials(const Scenario& scenario, std::span<const TrialId> trials, const State& state,
                    Observation& seen);

bool have_all_finished(std::span<const TrialId> trials, const State& state);

}  // namespace onward
