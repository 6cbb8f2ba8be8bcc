#pragma once

#include "model/messages.h"
#include "scheduler/drawn_trials.h"
#include "scheduler/precise_repeats.h"

namespace onward {

// The JobSource of `onward run`. It yields a selection's trials in launch order, and then those that depend
// on the results. The recorder must hold the record of this start. It and the selection must outlive the
// object, and only the coordinator's thread may call it.
class SelectedJobs final : public JobSource {
 public:
  SelectedJobs(const Selection& selection, EventRecorder& recorder,
               SlowSamplers slow_samplers = SlowSamplers::in_line);

  bool exhausted() const override { return cursor_.at_end() && repeats_.exhausted() && drawn_.exhausted(); }
  std::optional<TrialId> advance() override;
  Job job() const override;
  std::optional<Skip> skip() const override { return skips_.judge(*found_.cell, found_.repeat); }
  bool on_trial_finished(const Trial& finished) override;
  std::optional<Skip> skip_again(const Job& job) const override { return skips_.judge_by_oom(job.trial); }
  bool learns_from_results() const override {
    return cursor_.at_end() && !repeats_.is_ready() && !drawn_.has_chosen();
  }
  bool is_ready(bool is_idle) const override;
  bool is_working_in_background() const override { return drawn_.is_working_in_background(); }
  void update(Job& job) const override;

  // Returns what each Job::launch_spec_id stands for.
  std::vector<LaunchSpecOrder> launch_specs() const { return launches_.orders(); }

 private:
  const Selection& selection_;
  EventRecorder& recorder_;
  TrialCursor cursor_;
  Skips skips_;
  PlannedTrial found_;
  LaunchTable launches_;
  PreciseRepeats repeats_;
  DrawnTrials drawn_;
};

}  // namespace onward
