#include "cli/running/precision_messages.h"

#include <cmath>

#include "analysis/precision.h"

namespace onward {
namespace {

std::string as_percent(double share) { return fmt::format("{:.3g}%", 100 * share); }

void describe_scenario(const Scenario& scenario, const Selection& selection, const State& state,
                       Strings& lines) {
  const Precision precision = scenario.precision.value_or(Precision());
  const std::string metrics =
      join(precise_metrics(scenario), ", ") + (scenario.name.empty() ? "" : " in " + scenario.name);
  std::multiset<uint32_t> repeats_of_precise;
  std::multimap<double, std::string> imprecise;
  size_t unmeasured = 0;
  for (const Cell& cell : all_cells({&scenario}, selection.shard)) {
    const Trial* first = state.find(cell.trial(0));
    if (!first || (selection.filter && !selection.filter({&cell, 0, cell.trial(0)}))) continue;
    const std::optional<double> margin = selection.margin_of(cell, cell.repeats());
    if (!margin) {
      unmeasured += first->status == Status::ok ? 1 : 0;
    } else if (*margin <= precision.share) {
      repeats_of_precise.insert(cell.repeats());
    } else if (cell.repeats() == precision.max_repeats) {
      imprecise.emplace(*margin, describe_params(cell.params));
    }
  }
  if (!repeats_of_precise.empty()) {
    const uint32_t least = *repeats_of_precise.begin();
    const uint32_t most = *repeats_of_precise.rbegin();
    lines.push_back(fmt::format("{} reached {} for {}, after {}{} repeats.",
                                count_of(repeats_of_precise.size(), "cell"), as_percent(precision.share),
                                metrics, least == most ? "" : fmt::format("{} to ", least), most));
  }
  if (!imprecise.empty()) {
    const auto& [margin, params] = *imprecise.rbegin();
    lines.push_back(fmt::format(
        "warning: {} did not reach {} for {} in {} repeats. The least precise{} has {}. To go on, add --set "
        "repeat.max={}.",
        count_of(imprecise.size(), "cell"), as_percent(precision.share), metrics, precision.max_repeats,
        params.empty() ? "" : ", " + params + ",",
        std::isfinite(margin) ? "a margin of error of " + as_percent(margin) + " at 99.7% confidence"
                              : "no interval",
        std::min(2 * precision.max_repeats, kMaxPreciseRepeats)));
  }
  if (unmeasured > 0) {
    lines.push_back(fmt::format(
        "warning: {} reported no {}, and so got no further repeats. Name the metric under repeat.metric.",
        count_of(unmeasured, "cell"), metrics));
  }
}

}  // namespace

Strings describe_precision(const Selection& selection, const State& state) {
  Strings lines;
  for (const Scenario* scenario : selection.scenarios) {
    if (scenario->precision) describe_scenario(*scenario, selection, state, lines);
  }
  return lines;
}

}  // namespace onward
