#pragma once

#include "analysis/trial_rows.h"

namespace onward {

// Applies the objective to a finished trial, or to a PBT member that is paused with a score that is not
// finite. The returned event has the objective's value and the status that follows, such as `diverged` for a
// NaN. It returns nothing for other trials, and for one that was already judged by the same objective.
std::optional<Scored> score_trial(const RunFolder& run, const Spec& spec, const Trial& trial);

}  // namespace onward
