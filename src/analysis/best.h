#pragma once

#include "analysis/compare.h"

namespace onward {

// What makes a trial the best: the first metric that the spec gives a goal.
std::optional<Aim> aim_of(const Spec& spec);

// Of the `ok` rows with a finite value; the first, on a tie.
const Row* best_row(const std::vector<Row>& rows, const Aim& aim);

}  // namespace onward
