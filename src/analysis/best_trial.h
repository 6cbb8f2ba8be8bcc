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
};

// Finds the winner among `data`, which was read from `run_folders` with the analysis keys of `edited_spec`.
// `chosen` replaces the spec's objectives. It throws if there is no objective, or no trial to rank.
BestTrial find_best_trial(const Dataset& data, const std::optional<Objective>& chosen,
                          const Strings& run_folders, const std::optional<SpecSource>& edited_spec);

}  // namespace onward
