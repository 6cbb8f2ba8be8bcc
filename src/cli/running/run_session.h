#pragma once

#include "cli/output.h"
#include "cli/running/tuning_messages.h"
#include "report/terminal/progress.h"
#include "run/allocation_deadline.h"
#include "run/code_watch.h"
#include "run/coordinator_process.h"
#include "run/run_plan.h"
#include "scheduler/selected_jobs.h"

namespace onward {

struct SessionFlags {
  bool fail_fast = false;
  bool quiet = false;
  bool detaches = false;
  bool is_isolated = false;  // it ends at a pause, and prints no results
  Instant deadline = kNever;
  Format format = Format::table;
};

// One `onward run` from taking the run over to its last words.
class RunSession {
 public:
  RunSession(RunPlan& plan, RunFolder& run, const SelectionCounts& counts, const SessionFlags& flags);

  // It calls `on_finish` however the run ends.
  ExitCode run();

 private:
  ExitCode run_trials();
  void note(const Event& event);
  void tell_of_jobs(const std::string& news);
  void close(ExitCode code);
  void announce() const;
  void warn_of_occupied_gpus() const;
  std::optional<std::string> set_up();
  void watch_code();
  void tell_of_halt();
  ExitCode exit_code();

  RunPlan& plan_;
  RunFolder& run_;
  const SelectionCounts& counts_;
  SessionFlags flags_;
  Instant started_;
  SelectedJobs jobs_;
  OutcomeCounts score_;
  Progress progress_;
  TuningMessages news_;
  CodeWatch code_;
  bool is_counting_ = false;  // events from before the survey are in it already
  CoordinatorProcess process_;
  HaltReason told_halt_ = HaltReason::none;
  std::set<std::string> told_nodes_;
};

}  // namespace onward
