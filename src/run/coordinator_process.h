#pragma once

#include "backend/backend_set.h"
#include "backend/backend_type.h"
#include "os/signals.h"
#include "run/coordinator.h"

namespace onward {

// What made a coordinator stop before its work was done, other than a request through the run folder.
enum class StopCause { none, ctrl_c, second_ctrl_c, terminated, deadline };

// Runs a Coordinator in this process, with the real clock, signals and back ends. The constructor takes
// ownership of the run, so the caller must know that the run is free. The run and the jobs must outlive the
// object, and only the main thread may use it.
class CoordinatorProcess {
 public:
  struct Options {
    // The back end that starts new workers. With none, the coordinator only looks after those that exist.
    std::string backend_name;
    const BackendConfig* backend = nullptr;
    Coordinator::Listener listener = [](const Event&) {};
    PrintJobMessage print_job_message = [](const std::string&) {};
  };

  CoordinatorProcess(RunFolder& run, JobSource& jobs, SchedulerConfig config, Options options);

  // Makes the run stop at this time.
  void set_deadline(Instant deadline) { deadline_ = deadline; }

  // Steps the coordinator, and sleeps between steps, until `is_done` returns true after one.
  void run_until(const std::function<bool()>& is_done);

  // Frees the run. Returns a message if a back end had to leave jobs behind.
  std::optional<std::string> close(ExitCode code);

  // Ends the cluster's jobs of a run whose folder has gone. Returns a message if some may be left.
  std::optional<std::string> abandon() { return backends_->abandon(); }

  // Returns false once the run folder has been moved or deleted.
  bool has_run_folder() const { return journal_.is_in_place(); }

  Scheduler& scheduler() { return scheduler_; }
  Placer& placer() { return *placer_; }
  Coordinator& coordinator() { return coordinator_; }
  os::SignalQueue& signals() { return signals_; }
  StopCause stop_cause() const { return stop_cause_; }

 private:
  void handle_signals_and_deadline();
  // Saves the state cache, unless the journal has grown too little for that to matter.
  void save_cache();
  // Sleeps until the deadline, a signal, or a worker's wake-up.
  void sleep_until(Instant deadline);

  os::SignalQueue signals_;
  JournalWriter journal_;
  std::unique_ptr<BackendSet> backends_;
  std::unique_ptr<Placer> placer_;
  Scheduler scheduler_;
  Coordinator coordinator_;
  Instant deadline_ = kNever;
  Instant next_cache_;
  StopCause stop_cause_ = StopCause::none;
};

}  // namespace onward
