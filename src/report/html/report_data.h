#pragma once

#include "analysis/best_trial.h"
#include "analysis/compare.h"
#include "analysis/history.h"
#include "analysis/leaderboard.h"
#include "analysis/speedup.h"

namespace onward {

// Everything that the report page shows, whether it is written to a file or served. `data` must have been
// read with ReadOptions::keep_runs.
struct ReportData {
  // One table of speedups, with the question that it answers.
  struct Speedup {
    SpeedupQuestion question;
    Speedups answer;
  };

  std::string title;
  Timestamp time{};
  Dataset data;
  // The samples of the rows that are from other tools' files, by batch and trial.
  std::map<std::pair<uint32_t, TrialId>, Samples> foreign_samples;
  std::optional<Objective> objective;
  bool is_objective_named = false;  // by --metric
  std::vector<Speedup> speedups;
  std::string speedup_note;   // says so if `onward speedup` would compare another metric
  std::string baseline_name;  // the source that --against names
  std::optional<Comparison> comparison;
  std::optional<History> history;

  // Returns the row's run, or null for a row from another tool's file.
  const RunView* run_of(const Row& row) const { return data.batches[row.batch].run.get(); }
  // Returns the row's trial, or null if it has no run or has not begun.
  const Trial* trial_of(const Row& row) const;
  // Returns the row's name in links: its id, and its batch too if there are several.
  std::string key_of(const Row& row) const { return key_of(row.trial, row.batch); }
  std::string key_of(TrialId trial, uint32_t batch) const;

  // Returns whether any of the runs is live.
  bool is_live() const;
  // Returns whether some scenario has a `search` or `pbt`.
  bool is_tuning() const;
  // Returns the objectives after the first, of which there are none under --metric.
  std::vector<Objective> other_objectives() const;
  // Returns what replaces the spec's objectives, as a Leaderboard takes it.
  std::optional<Objective> chosen_objective() const;
  // Returns the overall ranking by `objective`, the best first.
  std::vector<RankedCell> ranked_cells() const;
  // Returns the positions of all rows: those of ranked_cells, then others that have a value, and then the
  // rest.
  std::vector<size_t> row_order() const;
};

// Returns what to rank by without --metric: the spec's objective, or else the first metric whose direction is
// known.
std::optional<Objective> default_objective(const Dataset& data);

// Adds the speedups to show without --by: those between the values of each parameter with a name such as
// `backend` or `dtype`, over its first value. If such a parameter gives none, a note says why.
void add_default_speedups(ReportData& report, const Strings& key);

}  // namespace onward
