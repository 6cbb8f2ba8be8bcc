#include "cli/running/tuning_messages.h"

#include <cmath>
#include <map>

#include "analysis/leaderboard.h"
#include "analysis/run_view.h"
#include "base/unicode.h"
#include "cli/running/largest_messages.h"
#include "model/lineage.h"
#include "report/labels.h"
#include "report/winner.h"
#include "tuning/confirm.h"

namespace onward {

Strings TuningMessages::about_ranking(const Ranked& ranked) {
  const Trial& trial = *run_.state().find(ranked.trial);
  const LaunchSpec& launch_spec = spec_.find_scenario(trial.def.scenario)->launch_spec;
  Strings lines;
  const bool was_put_off = std::ranges::any_of(*trial.latest()->marks, [&](const StepScore& mark) {
    return mark.step >= ranked.due_at && mark.step < ranked.step;
  });
  // One step late is a script that saw the stop file.
  if (!was_put_off && ranked.step > ranked.due_at + (trial.latest()->budget.stop_step == 0 ? 2 : 0) &&
      !std::exchange(has_told_interval_, true)) {
    lines.push_back(fmt::format(
        "note: members are ranked only at checkpoints, and the first from step {} on was at {}. "
        "So the interval in effect is {}, not {}.",
        ranked.due_at, ranked.step,
        ranked.step - std::max(ranked.since, ranked.due_at - launch_spec.interval), launch_spec.interval));
  }
  const auto has_score = [&](const Attempt& attempt) {
    return std::ranges::find(*attempt.marks, ranked.step, &StepScore::step) != attempt.marks->end();
  };
  if (std::ranges::none_of(trial.attempts, has_score) && !std::exchange(has_told_of_no_score_, true)) {
    lines.push_back(
        fmt::format("warning: {} reported no '{}' with step {}, where it saved, so it is neither ranked nor "
                    "cloned there.",
                    short_id(trial.def.id), launch_spec.score, ranked.step));
  }
  return lines;
}

Strings TuningMessages::at_start(const Selection& selection) const {
  const bool takes_all = !selection.filter && selection.limit == JobQueue::kNoLimit;
  if (takes_all ||
      std::ranges::none_of(selection.scenarios, [](const Scenario* s) { return s->pbt.has_value(); })) {
    return {};
  }
  const auto members_in = [&](const Selection& some) {
    std::map<const Scenario*, uint64_t> counts;
    count_selection(some, run_.state(), [&](const PlannedTrial& planned) {
      if (planned.cell->scenario->pbt) ++counts[planned.cell->scenario];
    });
    return counts;
  };
  auto unfinished = members_in({.scenarios = selection.scenarios, .capacity = selection.capacity});
  Strings lines;
  for (const auto& [scenario, taken] : members_in(selection)) {
    if (taken == unfinished[scenario]) continue;
    lines.push_back(
        fmt::format("warning: only {} of the population's {} unfinished members are selected, and PBT ranks "
                    "them without the others.",
                    taken, unfinished[scenario]));
  }
  return lines;
}

Strings TuningMessages::about(const Event& event) {
  if (const auto* ranked = std::get_if<Ranked>(&event)) return about_ranking(*ranked);
  const auto* ended = std::get_if<Ended>(&event);
  const Trial* trial = ended && ended->status == Status::ok ? run_.state().find(ended->trial) : nullptr;
  if (!trial || trial->status != Status::ok || ended->result.score_problem.empty() ||
      std::ranges::any_of(trial->attempts, [](const Attempt& attempt) { return !attempt.marks.empty(); }) ||
      std::exchange(has_told_of_no_rung_, true)) {
    return {};
  }
  const Scenario* scenario = spec_.find_scenario(trial->def.scenario);
  return {fmt::format("warning: {} could not judge {}: {}.", scenario && scenario->pbt ? "PBT" : "ASHA",
                      short_id(trial->def.id), *ended->result.score_problem)};
}

// Names the winner of the whole run, as `best` does, and then the winner of each other scenario.
Strings TuningMessages::about_winners(const Selection& selection) const {
  const auto has_objective = [](const Scenario* scenario) {
    return scenario->analysis.objective.has_value();
  };
  if (std::ranges::none_of(selection.scenarios, has_objective)) return {};
  const MetricCatalog catalog(spec_);
  Leaderboard leaderboard(catalog);
  std::vector<const Trial*> trials;
  bool has_infeasible = false;
  Warnings ignored_warnings;  // they are printed with the results
  for_each_listed_trial(scenarios_with_trials(spec_, run_.state()), selection.shard, run_.state(),
                        [&](TrialRef ref) {
                          const Row row = row_of(run_, ref, ignored_warnings);
                          has_infeasible = has_infeasible || row.feasible == false;
                          leaderboard.add(row, trials.size());
                          trials.push_back(ref.trial);
                        });

  const auto describe = [&](const RankedCell& best, const Objective& objective,
                            const std::vector<Objective>& others = {}) {
    return printable(describe_score(best, objective, catalog) + describe_other_means(best, others, catalog)) +
           " in " + trial_label(trials[best.rows.front()]->present_def());
  };
  const auto row_at = [&](size_t i) {
    const Scenario& scenario = *spec_.find_scenario(trials[i]->def.scenario);
    Row row = row_of(run_, {nullptr, trials[i], &scenario.analysis}, ignored_warnings);
    row.is_member = scenario.pbt.has_value();
    return row;
  };
  Strings lines;
  std::string winning_scenario;
  const Ranking& overall = *leaderboard.overall();
  const std::vector<RankedCell> cells = overall.best_cells();
  if (cells.empty() && has_infeasible) {
    lines.emplace_back("warning: no cell keeps the constraints, so none is the best.");
  }
  if (const size_t on_front = std::ranges::count(cells, true, &RankedCell::is_on_front); on_front > 0) {
    constexpr size_t kMaxListed = 5;
    lines.push_back(fmt::format("The Pareto front has {}{}:", count_of(on_front, "cell"),
                                on_front > kMaxListed ? ", which 'onward best' lists. Among them are" : ""));
    const size_t listed = std::min(on_front, kMaxListed);
    for (size_t i = 0; i < listed; ++i) {
      const RankedCell& cell = cells[listed > 1 ? i * (on_front - 1) / (listed - 1) : 0];
      lines.push_back("  " + describe(cell, overall.objective(), overall.other_objectives()));
    }
    winning_scenario = trials[cells.front().rows.front()]->def.scenario;
  } else if (!cells.empty()) {
    lines.push_back("Best: " + describe(cells.front(), overall.objective()));
    for (const std::string& warning : winner_warnings(cells, overall.objective(), catalog, row_at)) {
      lines.push_back("warning: " + warning);
    }
    winning_scenario = trials[cells.front().rows.front()]->def.scenario;
  }
  for (const auto& [scenario, objective, cell] : leaderboard.winners_except(winning_scenario)) {
    lines.push_back(fmt::format("Best of {}: {}", scenario, describe(cell, objective)));
  }
  return lines;
}

Strings TuningMessages::at_end(const Selection& selection) const {
  constexpr double kHighShare = 0.25;
  Strings lines;
  if (std::ranges::none_of(selection.scenarios,
                           [](const Scenario* s) { return s->analysis.objective || s->grid.search; })) {
    return lines;
  }
  Goodput members;
  selection.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = planned.cell->scenario->pbt ? run_.state().find(planned.id) : nullptr;
    if (trial) members.add(run_.state(), *trial, {});
  });
  if (members.restarts > 0) {
    const double share = to_seconds(members.restarting) / to_seconds(members.total);
    lines.push_back(fmt::format(
        "{}{} took {:.0f}% of the members' time.{}", share > kHighShare ? "warning: " : "",
        count_of(members.restarts, "restart"), 100 * share,
        share > kHighShare ? " A longer 'interval', or a slot for each member, would cut that." : ""));
  }
  for (const Scenario* scenario : selection.scenarios) {
    if (const uint64_t missing = missing_finalists(*scenario, run_.state()); missing > 0) {
      lines.push_back(
          fmt::format("note: 'confirm'{} is short of {}. A cell can be one only if all its trials are ok and "
                      "keep the constraints.",
                      scenario->name.empty() ? "" : " in " + scenario->name, count_of(missing, "finalist")));
    }
    const uint64_t cells = scenario->grid.include.size();
    const bool has_undrawn = undrawn_cells(*scenario, run_.state()) > 0;
    if (has_undrawn && selection.filter) {
      lines.emplace_back(
          "note: a search has points still to draw, which a 'run' with no --where goes on with.");
    }
    if (!scenario->grid.search || has_undrawn) continue;
    if (scenario->grid.bisects()) {
      std::ranges::move(describe_largest(*scenario, run_.state()), std::back_inserter(lines));
      continue;
    }
    if (cells * scenario->repeat + scenario->max_confirming_trials() >= scenario->max_trials()) continue;
    lines.push_back(fmt::format("note: the search found no new point after {}.", count_of(cells, "cell")));
  }
  std::ranges::move(about_winners(selection), std::back_inserter(lines));
  return lines;
}

}  // namespace onward
