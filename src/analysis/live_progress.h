#pragma once

#include "analysis/ranking.h"
#include "analysis/trial_rows.h"

// What can be told of a live run cheaply enough to tell it several times a second.
namespace onward {

// A running attempt, by the last lines of its files.
struct LiveProgress {
  std::optional<double> step;
  std::optional<Field> metric;
  std::optional<double> rss_bytes;
  std::optional<double> gpu_memory_bytes;  // of one device
  std::string last_output;                 // only if it has no metric
};

// It prefers the metric `wanted`, then a loss.
LiveProgress live_progress_of(const RunFolder& run, const Attempt& attempt, std::string_view wanted);

// In trials: one that is half-way through its steps counts a half.
struct WorkDone {
  double unfinished = 0;
  double since_start = 0;  // of `onward run`, finished trials too
};

// `steps` has those of the running trials.
WorkDone work_done(const State& state, const std::map<TrialId, double>& steps);

// The best cell so far. It reads each trial once, and only so many at a time.
class LiveRanking {
 public:
  struct Entry {
    TrialDef trial;
    CellStanding standing;
  };

  void catch_up(const RunFolder& run, const Spec& spec, const Objective& objective, Duration budget);
  const std::optional<Entry>& best() const { return best_; }
  bool has_read_all() const { return has_read_all_; }

 private:
  std::optional<Ranking> ranking_;
  size_t starts_ = 0;
  std::vector<bool> is_read_;  // by position in State::trials
  std::optional<Entry> best_;
  bool has_read_all_ = false;
};

}  // namespace onward
