#include "analysis/run_view.h"

#include <unordered_set>

#include "os/clock.h"
#include "spec/cells.h"
#include "store/ownership.h"
#include "tuning/study.h"

namespace onward {
namespace {

bool is_named_by(const std::string& prefix, TrialId id) {
  return !prefix.empty() && to_string(id).starts_with(lower(prefix));
}

}  // namespace

RunView::RunView(const std::string& folder, bool ask_if_active)
    : run_(os::disk(), folder), is_active_(ask_if_active && has_live_owner(run_)) {
  run_.collect(probe_locally, os::now());
  if (state().starts().empty()) return;
  attach_points(spec_.emplace(load_spec(state().specs()[state().starts().back().spec])), state());
}

RunView::RunView(const std::string& folder, const std::optional<SpecSource>& edited_spec, bool ask_if_active)
    : RunView(folder, ask_if_active) {
  if (spec_ && edited_spec) adopt_analysis_keys(*spec_, *edited_spec);
}

uint64_t RunView::undrawn() const {
  uint64_t count = 0;
  if (!spec_) return count;
  for (const Scenario* scenario : spec_->selected_scenarios(state().starts().back().record.scenarios)) {
    count += undrawn_cells(*scenario, state()) * scenario->repeat;
  }
  return count;
}

MetricCatalog RunView::catalog() const { return spec_ ? MetricCatalog(*spec_) : MetricCatalog(); }

const AnalysisKeys& RunView::keys_for(std::string_view scenario) const {
  static const AnalysisKeys none;
  if (!spec_) return none;
  const Scenario* found = spec_->find_scenario(scenario);
  return (found ? *found : spec_->scenarios.front()).analysis;
}

void RunView::for_each(bool all, const std::function<void(TrialRef)>& visit) const {
  std::unordered_set<TrialId> in_spec;
  if (spec_) {
    for_each_listed_trial(spec_->all_scenarios(), spec_->source.shard, state(), [&](TrialRef ref) {
      if (ref.trial && all) in_spec.insert(ref.id());
      visit(ref);
    });
  }
  for (const Trial& trial : state().trials()) {
    if (!all || in_spec.contains(trial.def.id)) continue;
    if (trial.launches() == 0 && !is_finished(trial.status)) continue;
    visit({nullptr, &trial, &keys_for(trial.def.scenario)});
  }
}

bool RunView::has(const std::string& prefix) const {
  bool found = false;
  for_each(true, [&](TrialRef ref) { found = found || is_named_by(prefix, ref.id()); });
  return found;
}

Row RunView::find(const std::string& prefix, Warnings& warnings) const {
  constexpr size_t kMaxListed = 5;
  std::optional<Row> found;
  Strings matches;
  uint64_t count = 0;
  for_each(true, [&](TrialRef ref) {
    if (!is_named_by(prefix, ref.id())) return;
    if (++count == 1) found = row_of(run_, ref, warnings);
    if (count <= kMaxListed) matches.push_back(to_string(ref.id()));
  });
  const std::string folder = run_.layout().as_argument();
  if (!found) {
    throw bad_input("no trial's id starts with '{}'. 'onward results {} --all' lists them.", prefix, folder);
  }
  if (count > 1) {
    throw bad_input("'{}' starts the ids of {}: {}{}. Give more of it.", prefix, count_of(count, "trial"),
                    join(matches, ", "), count > kMaxListed ? ", ..." : "");
  }
  return std::move(*found);
}

std::vector<const Scenario*> scenarios_with_trials(const Spec& spec, const State& state) {
  std::unordered_set<std::string_view> names;
  for (const Trial& trial : state.trials()) names.insert(trial.def.scenario);
  std::vector<const Scenario*> scenarios = spec.all_scenarios();
  std::erase_if(scenarios, [&](const Scenario* scenario) { return !names.contains(scenario->name); });
  return scenarios;
}

void for_each_listed_trial(std::vector<const Scenario*> scenarios, Shard shard, const State& state,
                           const std::function<void(TrialRef)>& visit) {
  const Strings& named = state.starts().back().record.scenarios;
  for_each_trial(std::move(scenarios), shard, [&](const PlannedTrial& planned) {
    const Scenario& scenario = *planned.cell->scenario;
    const Trial* trial = state.find(planned.id);
    if (trial || !scenario.optional || contains(named, scenario.name)) visit({&planned, trial});
  });
}

}  // namespace onward
