#pragma once

#include <future>

#include "worker/folder_watch.h"
#include "worker/metric_source.h"
#include "worker/training_progress.h"
#include "worker/worker.h"

namespace onward {

// Follows a running attempt's training: commits its checkpoints, and lets it save before it is stopped or
// paused.
class TrainingTracker {
 public:
  // What differs on a simulated machine.
  struct Surroundings {
    std::function<Instant()> now;
    std::function<void()> poll_coordinator;
    std::function<bool()> catches_sigterm;  // any process of the trial
    std::launch syncing = std::launch::async;
  };

  TrainingTracker(const Task& task, const AttemptFiles& files, const Checkpoint* given, Worker& worker,
                  Surroundings surroundings);

  void look(Instant now);
  Instant due() const { return std::min(next_look_, end_at_ > looked_at_ ? end_at_ : kNever); }

  // What should happen to the processes now, given what the worker has been told.
  TerminationRequest adjust_termination(const TerminationRequest& ordered);

  // Once the processes are gone: commits what is left, and says whether the ending was asked for.
  void finish(AttemptResult& result);

 private:
  struct Sealed {
    Checkpoint checkpoint;
    std::optional<Error> refusal;
  };

  bool could_save() const { return rules_.expected || given_ || has_announced_; }
  bool is_complete(int64_t step) const { return budget_.steps > 0 && step >= budget_.steps; }
  bool has_pause_point() const {
    return pause_step_ > 0 && saved_step_ >= pause_step_ && !is_complete(saved_step_);
  }
  void report_marks();
  void consider_pause();
  void gather(FolderWatch::When when);
  void refuse(const std::string& path, const std::string& why);
  void commit_sealed();
  void ask_to_stop(KillReason reason);

  const LaunchSpec& launch_spec_;
  const CheckpointRules& rules_;
  StepBudget budget_;
  const AttemptFiles& files_;
  const Checkpoint* given_;
  Worker& worker_;
  Surroundings around_;
  std::unique_ptr<MetricSource> source_;
  TrainingProgress progress_;
  FolderWatch watch_;

  Instant began_;
  Instant looked_at_{};
  Instant next_look_;
  Duration slack_{};  // how much sooner it may look, if the worker is awake anyway
  std::vector<Sealed> waiting_;
  std::future<std::vector<Sealed>>
      sealing_;  // on another thread, since a sync can take minutes and output must flow
  bool has_announced_ = false;
  bool has_saved_old_step_ = false;  // under `watch`, where no step is reported
  int64_t announced_step_ = 0;
  int64_t saved_step_ = -1;
  int64_t pause_step_ = budget_.stop_step;
  int64_t marked_step_ = given_ ? given_->step : 0;
  std::optional<Duration> start_up_;
  std::string refusal_;
  bool has_disk_failed_ = false;

  KillReason asked_ = KillReason::none;
  bool has_saved_since_ = false;
  bool has_hurried_ = false;
  Duration asked_after_ = Duration::max();
  Instant end_at_ = kNever;
};

}  // namespace onward
