#include "core/selection.h"

#include <algorithm>

namespace onward {

Selection Selection::everything(const Spec& spec) {
  Selection selection{.shard = spec.source.shard};
  for (const Scenario& scenario : spec.scenarios) selection.scenarios.push_back(&scenario);
  return selection;
}

Selection Selection::named(const Spec& spec, const Strings& names) {
  Strings known;
  for (const Scenario& scenario : spec.scenarios) {
    if (!scenario.name.empty()) known.push_back(scenario.name);
  }
  for (const std::string& name : names) {
    if (!contains(known, name)) {
      throw bad_input("there is no scenario '{}'. {}", name, suggest(name, known, "The spec has"));
    }
  }
  Selection selection = everything(spec);
  std::erase_if(selection.scenarios,
                [&](const Scenario* s) { return names.empty() ? s->optional : !contains(names, s->name); });
  return selection;
}

uint64_t Selection::most_trials() const {
  uint64_t trials = 0;
  for (const Scenario* scenario : scenarios) trials += scenario->most_trials();
  return trials;
}

void Selection::for_each(TrialCursor::Order order,
                         const std::function<bool(const PlannedTrial&)>& visit) const {
  for (TrialCursor cursor(scenarios, shard, order); !cursor.at_end();) {
    const auto trial = cursor.advance();
    if (trial && (!filter || filter(*trial)) && !visit(*trial)) return;
  }
}

TrialDef define_trial(const PlannedTrial& trial) {
  return {trial.id, trial.cell->scenario->name, pack_params(trial.cell->params), trial.repeat};
}

std::optional<TrialId> SelectedJobs::advance() {
  const auto trial = cursor_.advance();
  if (!trial || (selection_.filter && !selection_.filter(*trial))) return std::nullopt;
  found_ = *trial;
  return found_.id;
}

Job SelectedJobs::job() const {
  const Scenario* scenario = found_.cell->scenario;
  const auto index = std::ranges::find(selection_.scenarios, scenario) - selection_.scenarios.begin();
  Job job{define_trial(found_), static_cast<uint32_t>(index), scenario->retries,
          scenario->resources.needs_of(found_.cell->params)};
  job.runs_alone = selection_.undeclared_run_alone && !scenario->resources.is_declared();
  job.may_queue = !scenario->resources.is_declared() && scenario->monotonic.empty() &&
                  !scenario->recipe.checkpoints.expected && job.needs.ranks == 0;
  job.stint = {scenario->steps, selection_.stop_step, scenario->keep == kKeepByDefault ? 0 : scenario->keep};
  if (found_.repeat == 0) {
    job.warmup = scenario->warmup;
  } else if (scenario->warmup > 0) {
    job.warmed_by = found_.cell->trial(0);
  }
  return job;
}

bool SelectedJobs::learn_from(const Trial& finished) {
  return finished.status == Status::oom && skips_.note_oom(finished);
}

std::vector<RecipeOrder> SelectedJobs::recipes(const std::string& directory) const {
  std::vector<RecipeOrder> recipes;
  for (const Scenario* scenario : selection_.scenarios) {
    recipes.push_back({static_cast<uint32_t>(recipes.size()), directory, scenario->recipe});
  }
  return recipes;
}

Survey survey(const Selection& selection, const State& state,
              const std::function<void(const PlannedTrial&)>& visit) {
  Survey found;
  const Skips skips(selection.scenarios, selection.capacity, state);
  selection.for_each(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    const bool adopted = trial && trial->status == Status::running;
    if (adopted) found.adopted.insert(planned.id);
    if (trial && trial->is_done()) {
      ++found.done[trial->status];
      if (is_bad_ending(trial->status)) found.bad_endings.push_back(planned.id);
    } else if (!adopted && skips.judge(*planned.cell, planned.repeat)) {
      ++found.to_skip;
    } else if (found.to_run == selection.limit) {
      ++found.beyond_limit;
    } else {
      ++found.to_run;
      const Scenario* scenario = planned.cell->scenario;
      if (!adopted && std::ranges::find(found.with_work, scenario) == found.with_work.end()) {
        found.with_work.push_back(scenario);
      }
      if (visit) visit(planned);
    }
    return true;
  });
  return found;
}

Survey quick_survey(const Selection& selection, const State& state) {
  constexpr uint64_t kQuickToCount = 20'000;
  const uint64_t most = selection.most_trials();
  if (most <= kQuickToCount || !state.trials().empty()) return survey(selection, state);
  const bool filters = selection.filter || selection.shard.count > 1 ||
                       std::ranges::any_of(selection.scenarios, [](const Scenario* s) {
                         return !s->grid.exclude.empty() || !s->grid.include.empty() || !s->skip_if.empty() ||
                                s->resources.is_declared() || !s->monotonic.empty();
                       });
  const uint64_t to_run = std::min(most, selection.limit);
  return {.to_run = to_run,
          .beyond_limit = most - to_run,
          .is_exact = !filters,
          .with_work = selection.scenarios};
}

}  // namespace onward
