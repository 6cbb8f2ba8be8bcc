#include "cli/tuning_news.h"

#include <cmath>
#include <map>

#include "analysis/trial_rows.h"
#include "base/unicode.h"
#include "core/lineage.h"
#include "report/labels.h"
#include "report/winner.h"

namespace onward {

Strings TuningNews::about_ranking(const Ranked& ranked) {
  const Trial& trial = *run_.state().find(ranked.trial);
  const Recipe& recipe = spec_.find_scenario(trial.def.scenario)->recipe;
  Strings lines;
  const bool was_put_off = std::ranges::any_of(*trial.latest()->marks, [&](const Mark& mark) {
    return mark.step >= ranked.due_at && mark.step < ranked.step;
  });
  // One step late is a script that saw the stop file.
  if (!was_put_off && ranked.step > ranked.due_at + (trial.latest()->stint.stop_step == 0 ? 2 : 0) &&
      !std::exchange(has_told_interval_, true)) {
    lines.push_back(
        fmt::format("note: members are ranked only at checkpoints, and the first from step {} on was at {}. "
                    "So the interval in effect is {}, not {}.",
                    ranked.due_at, ranked.step,
                    ranked.step - std::max(ranked.since, ranked.due_at - recipe.interval), recipe.interval));
  }
  const auto has_score = [&](const Attempt& attempt) {
    return std::ranges::find(*attempt.marks, ranked.step, &Mark::step) != attempt.marks->end();
  };
  if (std::ranges::none_of(trial.attempts, has_score) && !std::exchange(has_told_of_no_score_, true)) {
    lines.push_back(
        fmt::format("warning: {} reported no '{}' with step {}, where it saved, so it is neither ranked nor "
                    "cloned there.",
                    short_id(trial.def.id), recipe.score, ranked.step));
  }
  return lines;
}

Strings TuningNews::at_the_start(const Selection& selection) const {
  const bool takes_all = !selection.filter && selection.limit == Backlog::kNoLimit;
  if (takes_all ||
      std::ranges::none_of(selection.scenarios, [](const Scenario* s) { return s->pbt.has_value(); })) {
    return {};
  }
  const auto members_in = [&](const Selection& some) {
    std::map<const Scenario*, uint64_t> counts;
    survey(some, run_.state(), [&](const PlannedTrial& planned) {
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

Strings TuningNews::about(const Event& event) {
  if (const auto* ranked = std::get_if<Ranked>(&event)) return about_ranking(*ranked);
  const auto* ended = std::get_if<Ended>(&event);
  const Trial* trial = ended && ended->status == Status::ok ? run_.state().find(ended->trial) : nullptr;
  const Scenario* scenario = trial ? spec_.find_scenario(trial->def.scenario) : nullptr;
  if (!scenario || scenario->recipe.rungs.empty() || trial->status != Status::ok ||
      trial->attempts.size() > 1 || !trial->latest()->marks.empty() ||
      std::exchange(has_told_of_no_rung_, true)) {
    return {};
  }
  return {fmt::format("warning: {} reported no '{}' with a 'step' of {} or more, so ASHA could not judge it.",
                      short_id(trial->def.id), scenario->recipe.score, scenario->recipe.rungs.front())};
}

// First the winner of all the selected trials, as `best` names it, and then that of each other scenario.
Strings TuningNews::about_winners(const Selection& selection) const {
  const auto with_objective = std::ranges::find_if(
      selection.scenarios, [](const Scenario* s) { return s->analysis.objective.has_value(); });
  if (with_objective == selection.scenarios.end()) return {};
  const Legend legend(spec_);
  Ranking overall(aim_of(**with_objective).value_or(Aim()), legend);
  std::map<std::string, Ranking> by_scenario;
  for (const Scenario* scenario : selection.scenarios) {
    const auto aim = aim_of(*scenario);
    if (aim && selection.scenarios.size() > 1) by_scenario.emplace(scenario->name, Ranking(*aim, legend));
  }
  std::vector<const Trial*> trials;
  Warnings told_with_the_results;
  selection.for_each([&](const PlannedTrial& planned) {
    const Row row =
        row_of(run_, {&planned, trials.emplace_back(run_.state().find(planned.id))}, told_with_the_results);
    overall.add(row, trials.size() - 1);
    if (const auto own = by_scenario.find(row.scenario); own != by_scenario.end())
      own->second.add(row, trials.size() - 1);
  });

  const auto describe = [&](const CellStanding& best, const Aim& aim) {
    return printable(describe_score(best, aim, legend)) + " in " +
           trial_label(trials[best.rows.front()]->present_def());
  };
  const auto row_at = [&](size_t i) {
    const Scenario& scenario = *spec_.find_scenario(trials[i]->def.scenario);
    Row row = row_of(run_, {nullptr, trials[i], &scenario.analysis}, told_with_the_results);
    row.is_member = scenario.pbt.has_value();
    return row;
  };
  Strings lines;
  if (const std::vector<CellStanding> standings = overall.standings(); !standings.empty()) {
    lines.push_back("Best: " + describe(standings.front(), overall.aim()));
    for (const std::string& doubt : doubts_about_winner(standings, overall.aim(), legend, row_at))
      lines.push_back("warning: " + doubt);
    by_scenario.erase(trials[standings.front().rows.front()]->def.scenario);
  }
  for (const auto& [name, ranking] : by_scenario) {
    for (const CellStanding& best : ranking.standings(1))
      lines.push_back(fmt::format("Best of {}: {}", name, describe(best, ranking.aim())));
  }
  return lines;
}

Strings TuningNews::at_the_end(const Selection& selection) const {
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
    const uint64_t cells = scenario->grid.include.size();
    if (!scenario->grid.search || undrawn_cells(*scenario, run_.state()) > 0 ||
        cells * scenario->repeat >= scenario->most_trials()) {
      continue;
    }
    lines.push_back(fmt::format("note: the search found no new point after {}.", count_of(cells, "cell")));
  }
  std::ranges::move(about_winners(selection), std::back_inserter(lines));
  return lines;
}

}  // namespace onward
