#include "scheduler/selection.h"

#include <algorithm>
#include <unordered_set>

#include "tuning/confirm.h"

namespace onward {

Selection Selection::everything(const Spec& spec) { return {spec.all_scenarios(), spec.source.shard}; }

Selection Selection::named(const Spec& spec, const Strings& names) {
  return {spec.selected_scenarios(names), spec.source.shard};
}

uint64_t Selection::max_trials() const {
  uint64_t trials = 0;
  for (const Scenario* scenario : scenarios) trials += scenario->max_trials();
  return trials;
}

void Selection::for_each(const std::function<void(const PlannedTrial&)>& visit) const {
  walk(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
    visit(planned);
    return true;
  });
}

void Selection::walk(TrialCursor::Order order, const std::function<bool(const PlannedTrial&)>& visit) const {
  for (TrialCursor cursor(scenarios, shard, order); !cursor.at_end();) {
    const auto trial = cursor.advance();
    if (trial && (!filter || filter(*trial)) && !visit(*trial)) return;
  }
}

TrialDef define_trial(const PlannedTrial& trial) {
  return {trial.id, trial.cell->scenario->name, pack_params(trial.cell->params), trial.repeat};
}

std::vector<Study> Selection::open_studies(const State& state) const {
  std::vector<Study> open;
  for (const Scenario* scenario : scenarios) {
    if (undrawn_cells(*scenario, state) == 0) continue;
    for (Study& study : Study::all_of(*scenario, state)) {
      const Cell cell = make_cell(*scenario, study.any_cell().value_or(Fields()));
      if (study.undrawn(state) > 0 && (!filter || filter({&cell, 0, cell.trial(0)}))) {
        open.push_back(std::move(study));
      }
    }
  }
  return open;
}

SelectionCounts count_selection(const Selection& selection, const State& state,
                                const std::function<void(const PlannedTrial&)>& visit) {
  SelectionCounts found;
  std::unordered_set<const Scenario*> with_work;
  const auto note_work = [&](const Scenario* scenario) {
    if (with_work.insert(scenario).second) found.with_work.push_back(scenario);
  };
  const Skips skips(selection.scenarios, selection.capacity, state);
  selection.walk(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    if (const std::optional<Status> status = state.trials().done_status(planned.id)) {
      ++found.done[*status];
      if (is_bad_ending(*status)) found.bad_endings.push_back(planned.id);
      return true;
    }
    const Trial* trial = state.find(planned.id);
    const bool adopted = trial && trial->status == Status::running;
    if (adopted) found.adopted.insert(planned.id);
    if (!adopted && skips.judge(*planned.cell, planned.repeat)) {
      ++found.to_skip;
    } else if (found.to_run == selection.limit) {
      ++found.beyond_limit;
    } else {
      ++found.to_run;
      if (!adopted) note_work(planned.cell->scenario);
      if (!adopted && trial && !trial->checkpoints.empty()) found.checkpointed.push_back(planned.id);
      if (visit) visit(planned);
    }
    return true;
  });
  const auto add_undrawn = [&](const Scenario& scenario, uint64_t undrawn) {
    const uint64_t taken = std::min(undrawn, selection.limit - found.to_run);
    found.to_run += taken;
    found.to_draw += taken;
    found.beyond_limit += undrawn - taken;
    if (taken > 0) note_work(&scenario);
  };
  for (const Study& study : selection.open_studies(state)) {
    add_undrawn(study.scenario(), study.undrawn(state) * study.scenario().repeat);
  }
  for (const Scenario* scenario : selection.scenarios) {
    if (!selection.filter) add_undrawn(*scenario, unchosen_trials(*scenario, state));
  }
  return found;
}

SelectionCounts estimate_selection(const Selection& selection, const State& state) {
  constexpr uint64_t kQuickToCount = 20'000;
  const uint64_t most = selection.max_trials();
  if (most <= kQuickToCount || !state.trials().empty()) return count_selection(selection, state);
  const bool filters = selection.filter || selection.shard.count > 1 ||
                       std::ranges::any_of(selection.scenarios, [](const Scenario* s) {
                         return !s->grid.exclude.empty() || !s->grid.include.empty() || !s->skip_if.empty() ||
                                s->resources.is_declared() || !s->monotonic.empty() || s->grid.search ||
                                s->confirm;
                       });
  const uint64_t to_run = std::min(most, selection.limit);
  return {.to_run = to_run,
          .beyond_limit = most - to_run,
          .is_exact = !filters,
          .with_work = selection.scenarios};
}

}  // namespace onward
