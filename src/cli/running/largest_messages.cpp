#include "cli/running/largest_messages.h"

#include "base/unicode.h"
#include "tuning/study.h"

namespace onward {
namespace {

// Whether each value that was tried is `ok`, and otherwise how one of its repeats ended.
struct Ladder {
  std::string label;
  std::map<double, Status> statuses;
};

std::string describe(const Ladder& ladder, const Domain& domain) {
  const auto& [label, statuses] = ladder;
  const auto is_ok = [](const auto& entry) { return entry.second == Status::ok; };
  const auto largest = std::find_if(statuses.rbegin(), statuses.rend(), is_ok);
  if (largest == statuses.rend()) return fmt::format("warning: no {}{} has ended ok.", domain.name, label);
  const std::string answer = fmt::format("largest {}{}: {}", domain.name, label, largest->first);
  if (largest == statuses.rbegin()) {
    const bool is_top = largest->first + domain.step > domain.high;
    return fmt::format("The {}, {}.", answer,
                       is_top ? "which is the top of its range" : "and no larger one was tried");
  }
  const auto& [next, status] = *std::prev(largest);
  if (status == Status::oom && next == largest->first + domain.step) return "The " + answer + ".";
  return fmt::format("The {}. The next that was tried, {}, ended as {}.", answer, next, name_of(status));
}

}  // namespace

Strings describe_largest(const Scenario& scenario, const State& state) {
  constexpr size_t kMaxListed = 20;
  if (!scenario.grid.search) return {};
  const Domain& domain = scenario.grid.search->space.front();
  std::map<uint64_t, size_t> positions;
  std::vector<Ladder> ladders;
  for_each_trial({&scenario}, {}, [&](const PlannedTrial& planned) {
    const Cell& cell = *planned.cell;
    const Trial* trial = state.find(planned.id);
    if (!trial || !domain.has(cell.lookup(domain.name))) return;
    const auto [position, is_new] = positions.emplace(study_of(scenario, cell.params), ladders.size());
    if (is_new) {
      Fields base;
      for (const Dimension& dimension : scenario.grid.dimensions) {
        for (const std::string& name : dimension.names) base.push_back({name, cell.lookup(name)});
      }
      const std::string label(trim(scenario.name + " " + describe_params(base)));
      ladders.push_back({label.empty() ? "" : " for " + label});
    }
    Status& status = ladders[position->second]
                         .statuses.emplace(cell.lookup(domain.name).as_number(), Status::ok)
                         .first->second;
    if (status == Status::ok) status = trial->status;
  });
  Strings lines;
  for (const Ladder& ladder : std::span(ladders).first(std::min(ladders.size(), kMaxListed))) {
    lines.push_back(printable(describe(ladder, domain)));
  }
  if (ladders.size() > kMaxListed) lines.emplace_back("'onward best --per' lists the rest.");
  return lines;
}

}  // namespace onward
