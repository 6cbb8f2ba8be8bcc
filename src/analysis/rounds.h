#pragma once

#include "analysis/groups.h"

namespace onward {

// The values of a metric in two cells. Those at the same position were measured in the same round.
struct Rounds {
  std::vector<double> before;
  std::vector<double> after;
};

// Returns the rounds in which both cells have a finite value. Two trials are a round if they have the same
// Row::repeat, and their timestamps show that no other trial of either cell started between them. So rows
// with no times of their own are never a round, nor is a trial that was redone later.
Rounds shared_rounds(const Group& before, const Group& after, const std::string& metric);

}  // namespace onward
