#include "analysis/run_view.h"

#include <unordered_set>

#include "base/hash.h"
#include "os/clock.h"
#include "spec/cells.h"
#include "store/ownership.h"
#include "tuning/confirm.h"
#include "tuning/study.h"

namespace onward {
namespace {

bool is_named_by(const std::string& prefix, TrialId id) {
  return !prefix.empty() && to_string(id).starts_with(lower(prefix));
}

void visit_listed(std::vector<const Scenario*> scenarios, Shard shard, const State& state, bool only_peeks,
                  const std::function<void(TrialRef)>& visit) {
  const Strings& named = state.starts().back().record.scenarios;
  for_each_trial(std::move(scenarios), shard, [&](const PlannedTrial& planned) {
    const Scenario& scenario = *planned.cell->scenario;
    const Trial* trial = only_peeks ? state.trials().peek(planned.id) : state.find(planned.id);
    if (trial || !scenario.optional || contains(named, scenario.name)) visit({&planned, trial});
  });
}

}  // namespace

RunView::RunView(const std::string& folder, bool ask_if_active) : RunView(RunLayout(folder)) {
  is_active_ = ask_if_active && has_live_owner(run_);
  collect_and_load_spec(true);
}

RunView::RunView(const std::string& folder, const std::optional<SpecSource>& edited_spec, bool ask_if_active)
    : RunView(folder, ask_if_active) {
  adopt_keys_of(edited_spec);
}

void RunView::collect_and_load_spec(bool must_collect) {
  // The time stands still, because only a coordinator may presume a silent worker dead.
  if (must_collect) run_.collect(probe_locally, Instant());
  if (state().starts().empty()) return;
  attach_points(spec_.emplace(load_spec(state().specs()[state().starts().back().spec])), state());
}

void RunView::adopt_keys_of(const std::optional<SpecSource>& edited_spec) {
  if (spec_ && edited_spec) adopt_analysis_keys(*spec_, *edited_spec);
}

uint64_t RunView::identify_start() const {
  const RunLayout& layout = run_.layout();
  const uint32_t epoch = last_epoch_among(run_.files().list(layout.journal_dir()), layout);
  const std::string start = run_.files().read(layout.segment(epoch), 0, kKiB).value_or("");
  return hash_bytes(start.substr(0, start.find('\n')));
}

// Once a view has collected the workers' reports, it cannot read on in the journal. So it leaves them to a
// coordinator that is alive and writing.
std::unique_ptr<RunView> RunView::to_follow(const std::string& folder) {
  std::unique_ptr<RunView> view(new RunView(RunLayout(folder)));
  view->followed_start_ = view->identify_start();
  view->is_active_ = has_live_owner(view->run_);
  view->collect_and_load_spec(!view->is_active_);
  return view;
}

bool RunView::refresh() {
  const JournalPosition before = run_.journal_end();
  try {
    if (identify_start() != followed_start_) return false;
    is_active_ = has_live_owner(run_);
  } catch (const Error&) {
    // If the run is at fault, the new view says so.
    return false;
  }
  if (run_.journal_end().epoch != before.epoch) return false;
  collect_and_load_spec(!is_active_ || run_.journal_end().sequence == before.sequence);
  return true;
}

uint64_t RunView::undrawn() const {
  uint64_t count = 0;
  if (!spec_) return count;
  for (const Scenario* scenario : spec_->selected_scenarios(state().starts().back().record.scenarios)) {
    count += undrawn_cells(*scenario, state()) * scenario->repeat + unchosen_trials(*scenario, state());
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

void RunView::peek_each(const std::function<void(TrialRef)>& visit) const {
  if (spec_) visit_listed(spec_->all_scenarios(), spec_->source.shard, state(), true, visit);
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
  visit_listed(std::move(scenarios), shard, state, false, visit);
}

}  // namespace onward
