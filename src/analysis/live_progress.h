#pragma once

#include "analysis/leaderboard.h"
#include "analysis/trial_rows.h"

// Figures about a live run that are cheap enough to compute several times a second.
namespace onward {

// How far a running attempt has come, according to the last lines of its files.
struct LiveProgress {
  std::optional<double> step;
  std::optional<Field> metric;
  std::optional<double> rss_bytes;
  std::optional<double> gpu_memory_bytes;  // of one device
  std::string last_output;                 // its last line of output, only if it has no metric

  // These return texts such as "step 110/180" and "loss 0.4", which are empty if that is not known.
  std::string describe_step(const Attempt& attempt) const;
  std::string describe_metric(const Spec& spec) const;
};

// Reads the ends of the attempt's files. The metric is the spec's objective if the attempt reports that, and
// otherwise a loss or any other number.
LiveProgress live_progress_of(const RunFolder& run, const Attempt& attempt, const Spec& spec);

// An amount of work, counted in trials. A trial that is half-way through its steps counts as a half.
struct WorkDone {
  double unfinished = 0;   // the progress of trials that have not finished
  double since_start = 0;  // all progress since the latest `onward run` began
};

// Measures the work done so far. `steps` gives the current step of each running trial. Packed trials are left
// out, so they must be from earlier starts.
WorkDone work_done(const State& state, const std::map<TrialId, double>& steps);

// Follows the best cell of a live run, for the dashboard. It reads each finished trial's files once, and
// spreads that over several calls so that drawing stays quick. It is not thread-safe.
class LiveRanking {
 public:
  // The leading cell, and its best repeat.
  struct Entry {
    TrialDef trial;
    Objective objective;
    RankedCell cell;
  };

  // Ranks the trials that have finished since the last call, for at most about `budget`.
  void catch_up(const RunFolder& run, const Spec& spec, Duration budget);
  const std::optional<Entry>& best() const { return best_; }
  // Returns false if the last catch_up ran out of time.
  bool has_read_all() const { return has_read_all_; }

 private:
  std::optional<Leaderboard> leaderboard_;
  size_t starts_ = 0;
  std::vector<bool> is_read_;  // by position in State::trials
  std::optional<Entry> best_;
  bool has_read_all_ = false;
};

}  // namespace onward
