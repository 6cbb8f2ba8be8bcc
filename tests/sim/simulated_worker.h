#pragma once

#include "disk.h"
#include "launch_checker.h"
#include "simulated_trial.h"
#include "worker/reuse_rules.h"
#include "worker/training_tracker.h"

namespace onward::sim {

// Stands in for a worker's process: it runs the real Worker and TrainingTracker around a SimulatedTrial. The
// disk, the context and the checker must outlive it.
class SimulatedWorker {
 public:
  SimulatedWorker(Disk& disk, int on_host, const RunLayout& layout, std::string name, Context& context,
                  LaunchChecker& launches);

  // Runs for one turn, and returns false once the process has exited.
  bool step();
  // Does what SIGTERM does.
  void shut_down();
  // Kills the process of `reuse`, whether or not it is running a trial.
  void kill_warm_process() { warm_.reset(); }
  bool has_warm_process() const { return warm_.has_value(); }
  Worker& worker() { return worker_; }

  const int host;

 private:
  struct RunningAttempt {
    Task task;
    AttemptFiles files;
    uint64_t launch_id = 0;
    bool is_in_warm_process = false;
    bool is_warming = task.order.warmup > 0;
    std::unique_ptr<SimulatedTrial> trial;
    std::unique_ptr<TrainingTracker> tracker;  // It is null unless the spec has `steps`.
  };

  // Stands in for the process of `reuse`.
  struct WarmProcess {
    std::set<TrialId> failed;  // the trials that have failed in it
    bool has_run_out_of_memory = false;
    ReuseHistory history;
  };

  void choose_warm_process(const Task& task);
  void note_warm_ending(const Task& task, AttemptResult& result);
  void end_warm_process();
  void handle_input();
  void begin();
  void supervise();

  Mount disk_;
  std::string name_;
  Context& context_;
  LaunchChecker& launches_;
  Worker worker_;
  std::unique_ptr<RunningAttempt> running_;
  std::optional<WarmProcess> warm_;
};

}  // namespace onward::sim
