#pragma once

#include "analysis/groups.h"

namespace onward {

// The objective, or else the first metric that the spec gives a goal.
std::optional<Aim> aim_of(const Spec& spec);

// Of the `ok` rows with a finite value; the first, on a tie.
const Row* best_row(const std::vector<Row>& rows, const Aim& aim);

// Judges a trial that has ended, or a member that is paused with a score that is not finite. Nothing if its
// judgement stands.
std::optional<Scored> score_trial(const RunFolder& run, const Spec& spec, const Trial& trial);

}  // namespace onward
