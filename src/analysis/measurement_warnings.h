#pragma once

#include <set>

#include "analysis/groups.h"

namespace onward {

// Returns a sentence for each kind of reason why the statistics of `metrics` may mislead, such as outliers or
// a throttled GPU.
Strings measurement_warnings(const std::vector<Group>& groups, const Strings& metrics,
                             const MetricCatalog& catalog);

// Returns warnings if a group pools trials that ran with different settings, or if the results come from
// different commits.
Strings origin_warnings(const std::vector<Group>& groups);

inline constexpr std::string_view kMixedStartsWarning =
    "some trials started warm and some cold. Only the cold ones' wall_s, user_s and system_s include "
    "Python's start-up.";

// Returns the ways in which the `ok` trials started: true for warm, and false for cold.
std::set<bool> starts_of(const std::vector<Group>& groups);
// Returns whether any of the metrics includes a cold trial's start-up.
bool has_start_up(const Strings& metrics);

}  // namespace onward
