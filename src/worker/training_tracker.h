#pragma once

#include <future>

#include "worker/folder_watch.h"
#include "worker/metric_source.h"
#include "worker/training_progress.h"
#include "worker/worker.h"

namespace onward {

// Follows the training of one running attempt. It syncs and reports the checkpoints that the trial announces,
// and reports the scores that ASHA and PBT need. When the trial must stop or pause, it creates the stop file
// and gives the trial time to save before any signal is sent.
//
// Only the worker's main thread may call it. It syncs checkpoints on a thread of its own.
class TrainingTracker {
 public:
  // The services that the simulation replaces with its own.
  struct Runtime {
    std::function<Instant()> now;
    std::function<void()> poll_coordinator;  // handles orders, and wakes the coordinator for urgent reports
    std::function<bool()> catches_sigterm;   // whether any process of the trial has a handler for it
    std::launch syncing = std::launch::async;
  };

  // `resume_from` is null for a fresh start. It, `files`, `worker` and the task's builder must outlive the
  // tracker.
  TrainingTracker(const Task& task, const AttemptFiles& files, const Checkpoint* resume_from, Worker& worker,
                  Runtime runtime);

  // Reads new samples and reports what follows from them. Call it when due() has come.
  void poll(Instant now);
  Instant due() const { return std::min(next_poll_, end_at_ > polled_at_ ? end_at_ : kNever); }

  // Returns what should happen to the processes now, given the request that the worker has received. It holds
  // a graceful request back while the trial saves, and makes a request of its own for a pause.
  TerminationRequest adjust_termination(const TerminationRequest& ordered);

  // Reports the remaining checkpoints and scores, and completes `result`, for example to say that an exit was
  // a pause. Call it once the processes are gone.
  void finish(AttemptResult& result);

 private:
  struct PendingCheckpoint {
    Announcement announcement;
    Checkpoint checkpoint;
    std::optional<Error> refusal;
  };

  bool could_save() const { return rules_.expected || resume_from_ || has_announced_; }
  bool is_complete(int64_t step) const { return budget_.steps > 0 && step >= budget_.steps; }
  bool has_pause_point() const {
    return pause_step_ > 0 && saved_step_ >= pause_step_ && !is_complete(saved_step_);
  }
  void seal(PendingCheckpoint& pending) const;
  std::string describe_missing_score() const;
  void report_marks();
  void consider_pause();
  void read_new(FolderWatch::Phase phase);
  void refuse(const std::string& path, const std::string& why);
  void commit_sealed();
  void request_stop(KillReason reason);

  const LaunchSpec& launch_spec_;
  const CheckpointRules& rules_;
  StepBudget budget_;
  const AttemptFiles& files_;
  const Checkpoint* resume_from_;
  Worker& worker_;
  Runtime runtime_;
  std::vector<std::unique_ptr<MetricSource>> sources_;
  TrainingProgress progress_;
  FolderWatch watch_;

  Instant began_;
  Instant polled_at_{};
  Instant next_poll_;
  Duration slack_{};                        // how much sooner it may poll, if the worker is awake anyway
  std::vector<PendingCheckpoint> waiting_;  // announced, but not yet handed to `sealing_`
  // The checkpoints that another thread is syncing. A sync can take minutes, and output must flow meanwhile.
  std::future<std::vector<PendingCheckpoint>> sealing_;
  bool has_announced_ = false;
  bool has_saved_old_step_ = false;  // `watch` found a checkpoint from before the one it resumed from
  int64_t announced_step_ = 0;
  int64_t saved_step_ = -1;             // of the last checkpoint that was reported
  bool is_saved_by_lightning_ = false;  // whether that checkpoint is a .ckpt file
  int64_t pause_step_ = budget_.stop_step;
  int64_t marked_step_ = resume_from_ ? resume_from_->step : 0;
  std::optional<Duration> start_up_;
  std::string refusal_;  // why the first refused checkpoint was refused
  bool has_disk_failed_ = false;

  KillReason stop_reason_ = KillReason::none;  // why the trial was asked to stop, if it was
  bool has_saved_since_request_ = false;
  bool has_checked_sigterm_ = false;
  Duration stop_requested_after_ = Duration::max();  // measured from `began_`
  Instant end_at_ = kNever;                          // when to stop waiting for the trial, and signal it
};

}  // namespace onward
