#pragma once

#include "model/state.h"

namespace onward {

// Gives each cell of a scenario with a `precision` as many repeats as the run has trials of it, up to the
// most that the spec allows.
void attach_added_repeats(Scenario& scenario, const State& state);

// Gives each such cell the most repeats, until the next attach_added_repeats. That lets --keep-results find a
// place for every old result.
void list_all_repeats(Spec& spec);

}  // namespace onward
