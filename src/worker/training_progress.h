#pragma once

#include <map>
#include <optional>
#include <vector>

#include "worker/metric_source.h"

namespace onward {

// A trial's claim that a checkpoint is complete. The checkpoint has not been checked or synced yet.
struct Announcement {
  std::string path;
  int64_t step = 0;
  bool has_step = true;     // false if the trial reports no steps, so that `step` only counts its checkpoints
  bool is_watched = false;  // `watch` found it, so the script may delete it at any time
  bool needs_copy = false;  // the script will write its next checkpoint over this one
};

// Works out from an attempt's samples how far its training has come, what it has scored, and which
// checkpoints it has announced. It does no I/O, and is not thread-safe.
class TrainingProgress {
 public:
  // `start_step` is the step of the checkpoint that the attempt resumes from, or 0.
  explicit TrainingProgress(int64_t start_step) : start_step_(start_step), announced_step_(start_step) {}

  // Records a sample, and appends to `found` if it announces a checkpoint. Once rank 0 has announced one, the
  // announcements of other ranks are ignored.
  void add(const LiveSample& sample, std::vector<Announcement>& found);

  // Returns the scores by step, for the caller to erase those that it has used. Where several ranks have
  // reported one step, rank 0's score is kept.
  std::map<int64_t, double>& scores() { return scores_; }
  // Returns the step of the latest score, if one has come with a step.
  std::optional<int64_t> last_scored_step() const { return last_scored_step_; }
  bool has_score_without_step() const { return has_score_without_step_; }
  bool has_steps() const { return first_step_.has_value(); }
  int64_t highest_step() const { return highest_step_; }
  // Returns the largest number of steps between two reports.
  int64_t widest_gap() const { return widest_gap_; }
  // Returns whether the steps have been counting up from below the start step, which shows that the script
  // ignored its checkpoint.
  bool has_started_over() const { return has_started_over_; }

 private:
  void add_step(int64_t step);

  std::map<int64_t, double> scores_;
  int64_t start_step_;
  int64_t highest_step_ = 0;
  int64_t widest_gap_ = 1;
  int64_t announced_step_;
  std::optional<int64_t> first_step_;
  std::optional<int64_t> last_scored_step_;
  bool has_score_without_step_ = false;
  bool has_reported_steps_ = false;  // to ONWARD_METRICS
  bool has_started_over_ = false;
  bool rank_zero_announces_ = false;
};

}  // namespace onward
