#include "analysis/clone_check.h"

#include <cmath>

namespace onward {
namespace {

// Returns the steps after `start` that both have, or nothing if the values differ at one of them.
std::optional<std::vector<double>> equal_steps(const Curve& own, const Curve& other, double start) {
  constexpr double kRounding = 1e-7;
  std::vector<double> steps;
  for (auto point = own.upper_bound(start); point != own.end(); ++point) {
    const auto same = other.find(point->first);
    if (same == other.end()) continue;
    if (!(std::abs(same->second - point->second) <= kRounding * std::abs(point->second))) return std::nullopt;
    steps.push_back(point->first);
  }
  return steps;
}

// A loss that has stopped moving is the same whatever the parameters are, so it proves nothing. Nor does the
// first step, whose loss is often from before its update.
std::optional<std::string> equal_curve(const Samples& clone, const Samples& donor, const Samples& before,
                                       const std::string& objective, double start) {
  std::optional<std::string> evidence;
  for (const Series& series : clone.all()) {
    const Series* other = donor.find(series.name);
    if (!other || (series.name != objective && !contains(series.name, "loss"))) continue;
    const Curve own = curve_of(series);
    const auto steps = equal_steps(own, curve_of(*other), start);
    if (!steps) return std::nullopt;
    if (steps->empty() || steps->back() <= start + 1) continue;
    const Curve earlier = before.find(series.name) ? curve_of(*before.find(series.name)) : Curve();
    const auto after_start = earlier.upper_bound(start);
    const double first =
        after_start == earlier.begin() ? own.at(steps->front()) : std::prev(after_start)->second;
    // A count such as an accuracy is often equal by chance, so it takes several samples.
    const size_t needed = contains(series.name, "loss") ? 1 : 3;
    if (steps->size() >= needed && own.at(steps->back()) != first) {
      evidence = fmt::format("{} up to step {}", series.name, steps->back());
    }
  }
  return evidence;
}

}  // namespace

std::optional<std::string> unchanged_clone_warning(const RunFolder& run, const MetricHistory::Part& part,
                                                   const AnalysisKeys& keys) {
  const MetricHistory::Part* donor = part.maker;
  if (!donor || !keys.objective || donor->trial == part.trial || donor->params() == part.params()) {
    return std::nullopt;
  }
  const MetricRule* rule = keys.rule_for(keys.objective->metric);
  const std::string& objective = rule ? rule->from : keys.objective->metric;
  const auto start = static_cast<double>(part.attempt->start_step());
  auto evidence = equal_curve(part.raw.samples, donor->raw.samples, donor->raw.samples, objective, start);

  // A donor that paused at the checkpoint carried on in its next attempt.
  const Attempt* next = donor->number() < donor->trial->attempts.size() ? donor->attempt + 1 : nullptr;
  if (!evidence && next && next->resumed_from() &&
      next->resumed_from()->path == part.attempt->resumed_from()->path &&
      donor->trial->params_of(*next) != part.params()) {
    Warnings ignored;
    evidence =
        equal_curve(part.raw.samples, read_raw_files(run, donor->trial->def.id, *next, keys, ignored).samples,
                    donor->raw.samples, objective, start);
  }
  if (!evidence) return std::nullopt;
  return fmt::format(
      "attempt {} is a clone of {} with other parameters, but has exactly its {}. So the new parameters had "
      "no "
      "effect: the script must apply them after it loads the checkpoint",
      part.number(), to_string(donor->trial->def.id), *evidence);
}

}  // namespace onward
