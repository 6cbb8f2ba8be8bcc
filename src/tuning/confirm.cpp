#include "tuning/confirm.h"

#include "spec/identity.h"
#include "tuning/observation.h"
#include "tuning/study.h"

namespace onward {
namespace {

// A list must be chosen again once the search has been extended or the constants have changed.
uint64_t basis_of(const Scenario& scenario) {
  const Grid& grid = scenario.grid;
  Hasher hasher;
  hasher.add(grid.matrix_cells()).add(params_hash(grid.constants));
  if (grid.search) hasher.add(grid.search->trials).add(grid.search->fingerprint);
  return hasher.digest();
}

const Shortlisted* latest_shortlist(const Scenario& scenario, const State& state) {
  return scenario.confirm ? state.shortlist(scenario.name) : nullptr;
}

const Shortlisted* valid_shortlist(const Scenario& scenario, const State& state) {
  const Shortlisted* list = latest_shortlist(scenario, state);
  return list && list->basis == basis_of(scenario) ? list : nullptr;
}

// Visits each cell, those that were drawn in this run too, with the trials that `confirm` did not add.
void for_each_candidate(Scenario scenario, const State& state,
                        const std::function<void(const Cell&, std::span<const TrialId>)>& visit) {
  attach_points(scenario, state);
  std::vector<TrialId> trials(scenario.repeat);
  for (CellCursor cursor(scenario, {}); !cursor.at_end();) {
    const Cell* cell = cursor.advance();
    if (!cell) continue;
    for (uint32_t repeat = 0; repeat < scenario.repeat; ++repeat) trials[repeat] = cell->trial(repeat);
    visit(*cell, trials);
  }
}

}  // namespace

void attach_finalists(Scenario& scenario, const State& state) {
  if (!scenario.confirm) return;
  scenario.grid.added_repeats.clear();
  if (const Shortlisted* list = latest_shortlist(scenario, state)) {
    for (const uint64_t cell : list->cells) scenario.grid.added_repeats[cell] = scenario.confirm->repeat;
  }
}

void make_all_finalists(Spec& spec, const State& state) {
  for (Scenario& scenario : spec.scenarios) {
    if (!scenario.confirm) continue;
    const uint32_t repeats = scenario.confirm->repeat;
    for_each_candidate(scenario, state, [&](const Cell& cell, std::span<const TrialId> /*trials*/) {
      scenario.grid.added_repeats[cell.hash] = repeats;
    });
  }
}

bool confirm_must_wait(const Scenario& scenario, const State& state) {
  if (!scenario.confirm) return false;
  bool must_wait = undrawn_cells(scenario, state) > 0;
  for_each_candidate(scenario, state, [&](const Cell& /*cell*/, std::span<const TrialId> trials) {
    must_wait = must_wait || !have_all_finished(trials, state);
  });
  return must_wait;
}

uint64_t unchosen_trials(const Scenario& scenario, const State& state) {
  if (!scenario.confirm || valid_shortlist(scenario, state)) return 0;
  uint64_t listed = 0;
  for_each_candidate(scenario, state, [&](const Cell& cell, std::span<const TrialId> /*trials*/) {
    listed += cell.repeats() - scenario.repeat;
  });
  return scenario.max_confirming_trials() - std::min(listed, scenario.max_confirming_trials());
}

uint64_t missing_finalists(const Scenario& scenario, const State& state) {
  const Shortlisted* list = valid_shortlist(scenario, state);
  if (!list || !scenario.confirm) return 0;
  const uint64_t places = scenario.max_confirming_trials() / scenario.confirm->repeat;
  return places - std::min<uint64_t>(list->cells.size(), places);
}

std::vector<Cell> choose_finalists(const Scenario& scenario, EventRecorder& recorder) {
  const State& state = recorder.state();
  if (!scenario.confirm || confirm_must_wait(scenario, state)) return {};
  const uint32_t top = scenario.confirm->top;
  std::map<uint64_t, std::multimap<double, Fields>> best_of_study;
  for_each_candidate(scenario, state, [&](const Cell& cell, std::span<const TrialId> trials) {
    Observation seen;
    observe_trials(scenario, trials, state, seen);
    if (!seen.has_result || seen.tier > 0 || !seen.is_feasible()) return;
    std::multimap<double, Fields>& best = best_of_study[study_of(scenario, cell.params)];
    best.emplace(seen.cost, cell.params);
    if (best.size() > top) best.erase(std::prev(best.end()));
  });

  std::vector<Cell> finalists;
  Shortlisted list{scenario.name, basis_of(scenario)};
  for (const auto& [study, best] : best_of_study) {
    for (const auto& [cost, params] : best) {
      list.cells.push_back(finalists.emplace_back(make_cell(scenario, params)).hash);
    }
  }
  const Shortlisted* recorded = valid_shortlist(scenario, state);
  if (!recorded || recorded->cells != list.cells) recorder.record(list);
  return finalists;
}

}  // namespace onward
