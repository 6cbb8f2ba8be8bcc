#pragma once

#include <deque>

#include "model/messages.h"
#include "scheduler/selection.h"
#include "tuning/study.h"

namespace onward {

// The JobSource of `onward run`. It yields a selection's trials in launch order, and then those that its
// searches draw from the results. The selection and the recorder must outlive it, and only the coordinator's
// thread may call it.
class SelectedJobs final : public JobSource {
 public:
  SelectedJobs(const Selection& selection, EventRecorder& recorder);

  bool exhausted() const override { return cursor_.at_end() && repeats_left_ == 0 && studies_.empty(); }
  std::optional<TrialId> advance() override;
  Job job() const override;
  std::optional<Skip> skip() const override { return skips_.judge(*found_.cell, found_.repeat); }
  bool on_trial_finished(const Trial& finished) override;
  std::optional<Skip> skip_again(const Job& job) const override { return skips_.judge_by_oom(job.trial); }
  bool learns_from_results() const override { return cursor_.at_end() && repeats_left_ == 0; }
  void update(Job& job) const override;

  // Returns what each Job::launch_spec_id stands for. `directory` is where trials start.
  std::vector<LaunchSpecOrder> launch_specs(const std::string& directory) const;

 private:
  std::optional<PlannedTrial> draw();

  const Selection& selection_;
  EventRecorder& recorder_;
  TrialCursor cursor_;
  Skips skips_;
  PlannedTrial found_;
  std::deque<Study> studies_;  // These have more to draw, and take turns.
  Cell drawn_;
  uint32_t repeats_left_ = 0;
};

}  // namespace onward
