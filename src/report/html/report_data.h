#pragma once

#include "analysis/compare.h"
#include "analysis/ranking.h"
#include "analysis/speedup.h"

namespace onward {

// What the page is about, whether it is written to a file or served.
struct ReportData {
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
  std::vector<Speedup> speedups;
  std::string baseline_name;  // of the comparison
  std::optional<Comparison> comparison;

  // Null for a row of another tool, and the second also for a trial that has not begun.
  const RunView* run_of(const Row& row) const { return data.batches[row.batch].run.get(); }
  const Trial* trial_of(const Row& row) const;
  // Names a row in links: its id, and its batch too if there are several.
  std::string key_of(const Row& row) const { return key_of(row.trial, row.batch); }
  std::string key_of(TrialId trial, uint32_t batch) const;

  bool is_live() const;
  // Whether some scenario has a `search` or `pbt`.
  bool is_tuning() const;
  std::vector<CellStanding> standings() const;
  // The positions of the rows: those of the standings, then others that have a value, and then the rest.
  std::vector<size_t> ranking() const;
};

// The metric to lead with, when none is named: the objective, else the first whose direction is known.
std::optional<Objective> default_objective(const Dataset& data);

// For each parameter that is named like a variant, over its first value.
std::vector<ReportData::Speedup> default_speedups(const ReportData& report);

}  // namespace onward
