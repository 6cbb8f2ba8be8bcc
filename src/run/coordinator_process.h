#pragma once

#include "backend/both.h"
#include "backend/local/local_backend.h"
#include "backend/slurm/slurm_backend.h"
#include "os/signals.h"
#include "run/coordinator.h"

namespace onward {

enum class StopCause { none, ctrl_c, second_ctrl_c, terminated, deadline };

// One life of a coordinator on this host, with the real clock, signals and workers. To make one is to take
// the run over, so the run must be free.
class CoordinatorProcess {
 public:
  struct Setting {
    std::string accelerator_model;
    const BatchScript* script = nullptr;  // if trials run in Slurm jobs
    Coordinator::Listener listener = [](const Event&) {};
    SlurmBackend::Tell print_message = [](const std::string&) {};
  };

  CoordinatorProcess(RunFolder& run, JobSource& jobs, SchedulerConfig policy, Setting setting);

  void set_deadline(Instant deadline) { deadline_ = deadline; }

  // Steps until `is_done`, which is asked after every step.
  void run_until(const std::function<bool()>& is_done);

  // Frees the run. Returns the jobs that Slurm could not be told to end.
  Strings close(ExitCode code);

  // False once the run folder has been moved or deleted.
  bool has_run_folder() const { return journal_.is_in_place(); }

  Scheduler& scheduler() { return scheduler_; }
  Coordinator& coordinator() { return coordinator_; }
  os::SignalQueue& signals() { return signals_; }
  StopCause stop_cause() const { return stop_cause_; }

 private:
  void heed_signals_and_deadline();

  const RunFolder& run_;
  os::SignalQueue signals_;
  JournalWriter journal_;
  LocalBackend local_;
  SlurmCommandLine slurm_commands_;
  SlurmBackend slurm_;
  BothBackends backends_{local_, slurm_};
  Scheduler scheduler_;
  Coordinator coordinator_;
  Instant deadline_ = kNever;
  StopCause stop_cause_ = StopCause::none;
};

std::string describe_jobs_left(const Strings& jobs);

}  // namespace onward
