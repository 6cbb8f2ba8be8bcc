#include "worker/training_progress.h"

#include <algorithm>

namespace onward {

void TrainingProgress::add(const LiveSample& sample, std::vector<Announcement>& found) {
  const bool is_rank_zero = sample.rank == 0;
  has_score_without_step_ = has_score_without_step_ || (sample.score && !sample.step);
  if (sample.step) {
    // A collected file may count in other units, so the steps that the trial itself reports come first.
    has_reported_steps_ = has_reported_steps_ || !sample.is_collected;
    if (!sample.is_collected || !has_reported_steps_) add_step(*sample.step);
    if (sample.score) last_scored_step_ = sample.step;
    if (sample.score && (is_rank_zero || !scores_.contains(*sample.step))) {
      scores_[*sample.step] = *sample.score;
    }
  }
  if (!sample.checkpoint || (rank_zero_announces_ && !is_rank_zero)) return;
  rank_zero_announces_ = is_rank_zero;
  announced_step_ = sample.step.value_or(has_steps() ? highest_step_ : announced_step_ + 1);
  found.push_back({*sample.checkpoint, announced_step_, has_steps()});
}

void TrainingProgress::add_step(int64_t step) {
  // A single step below the start proves nothing, because a script may log its first evaluation as step 0.
  has_started_over_ = has_started_over_ || (first_step_ && step > *first_step_ &&
                                            step <= start_step_ - (*first_step_ == 0 ? 1 : 0));
  if (!first_step_) first_step_ = step;
  widest_gap_ = std::max(widest_gap_, step - std::max(highest_step_, start_step_));
  highest_step_ = std::max(highest_step_, step);
}

}  // namespace onward
