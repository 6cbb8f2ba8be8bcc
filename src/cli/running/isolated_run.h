#pragma once

#include "analysis/metric_history.h"
#include "cli/running/run_flags.h"

namespace onward {

// Runs one trial of a spec outside the spec's own run, for `check-resume` and `replay`. Each call makes a run
// of its own, in the subfolder `name`, and returns when that has ended. Only the main thread may use it.
class IsolatedRun {
 public:
  // How the trial ended, and what it measured.
  struct Result {
    Status status = Status::pending;
    std::string evidence;
    std::string label;
    Samples samples;
    MetricCatalog catalog;
    int64_t last_step = 0;
    int64_t start_step = 0;  // of its last attempt
    bool started_over = false;
    std::string logs_hint;
  };

  // It takes the first trial that `flags` select.
  IsolatedRun(RunFlags flags, std::string folder);

  int64_t steps() const { return steps_; }
  // Runs the trial with no pause.
  Result straight(const std::string& name);
  // Pauses the trial at its first checkpoint from `step` on, and resumes it from there.
  Result interrupted(const std::string& name, int64_t step);
  // Trains each stage with its parameters and seed, from the checkpoint of the one before.
  Result follow(const std::string& name, std::span<const Stage> schedule);

 private:
  void launch(const std::string& name, int64_t stop_step, const Stage& stage);
  void check_paused(const std::string& name, int64_t step) const;
  Result result_of(const std::string& name) const;

  RunFlags flags_;
  std::string folder_;
  TrialId trial_{};
  int64_t steps_ = 0;
};

// Deletes the run of an earlier call. Throws if the folder holds anything but a run that nobody owns.
void remove_run(const std::string& folder);

}  // namespace onward
