#pragma once

#include "analysis/best_checkpoints.h"
#include "analysis/dataset.h"
#include "analysis/leaderboard.h"

namespace onward {

// The answer of `onward best`. It points into the Dataset that it was found in, which must outlive it.
struct BestTrial {
  Objective objective;
  std::vector<RankedCell> cells;  // the overall ranking, which is never empty
  const Row* row = nullptr;       // the best repeat of the first cell
  CheckpointChoice checkpoint;    // the one that gave that row's value
  std::vector<Leaderboard::ScenarioWinner> other_winners;
  // The --set flags of the last `run`, if some `ok` trials are outside the spec that they made.
  Strings limiting_overrides;
  std::vector<Objective> other_objectives;
  bool is_provisional = false;  // Whether its run has trials that are yet to finish, or to be drawn.
  bool is_lower_bound = false;  // Whether its scenario has a `method: largest` that has not ended.
};

// Finds the winner among `data`, which was read from `run_folders` with the analysis keys of `edited_spec`.
// `chosen` replaces the spec's objectives. It throws if there is no objective, or no trial to rank.
BestTrial find_best_trial(const Dataset& data, const std::optional<Objective>& chosen,
                          const Strings& run_folders, const std::optional<SpecSource>& edited_spec);

// Which cells of the ranking `best --top` and `best --per` list.
struct BestList {
  std::optional<size_t> top;  // This many of the best, or else the winner or the Pareto front,
  Strings per;                // for each combination of these parameters' values.
};

// Does the same as find_best_trial for each listed cell, in the spec's order of the combinations. The `cells`
// of each start with its own, which those that rank behind it in its combination follow if it is their best.
std::vector<BestTrial> list_best_trials(const Dataset& data, const std::optional<Objective>& chosen,
                                        const Strings& run_folders,
                                        const std::optional<SpecSource>& edited_spec, const BestList& list);

// Returns the objectives after the first of the overall ranking. If there are any, the answer is a Pareto
// front.
std::vector<Objective> other_objectives_of(const Dataset& data);

// Returns the values that a row has for `per`.
Fields combination_of(const Row& row, const Strings& per);

}  // namespace onward
