#pragma once

#include "backend/local.h"
#include "coordinator/coordinator.h"
#include "os/signals.h"

namespace onward {

enum class StopCause { none, ctrl_c, second_ctrl_c, terminated, deadline };

// One life of a coordinator on this host, with the real clock, signals and workers. To make one is to take
// the run over, so the run must be free.
class Life {
 public:
  Life(RunFolder& run, JobSource& jobs, Policy policy, std::string accelerator_model,
       Coordinator::Listener listener);

  void set_deadline(Instant deadline) { deadline_ = deadline; }

  // Steps until `is_done`, which is asked after every step.
  void run_until(const std::function<bool()>& is_done);

  Scheduler& scheduler() { return scheduler_; }
  Coordinator& coordinator() { return coordinator_; }
  os::SignalQueue& signals() { return signals_; }
  StopCause stop_cause() const { return stop_cause_; }

 private:
  void heed_signals_and_deadline();

  os::SignalQueue signals_;
  JournalWriter journal_;
  LocalBackend backend_;
  Scheduler scheduler_;
  Coordinator coordinator_;
  Instant deadline_ = kNever;
  StopCause stop_cause_ = StopCause::none;
};

}  // namespace onward
