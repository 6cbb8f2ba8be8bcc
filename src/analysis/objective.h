#pragma once

#include "analysis/trial_rows.h"

namespace onward {

// Judges a trial that has ended, or a member that is paused with a score that is not finite. Nothing if its
// judgement stands.
std::optional<Scored> score_trial(const RunFolder& run, const Spec& spec, const Trial& trial);

}  // namespace onward
