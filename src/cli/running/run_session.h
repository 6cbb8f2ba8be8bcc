#pragma once

#include "cli/output.h"
#include "cli/running/progress_records.h"
#include "cli/running/tuning_messages.h"
#include "report/terminal/progress.h"
#include "run/allocation_deadline.h"
#include "run/code_watch.h"
#include "run/coordinator_process.h"
#include "run/run_plan.h"
#include "scheduler/selected_jobs.h"

namespace onward {

// The flags of `onward run` that say how the run goes, and not which trials it has.
struct SessionFlags {
  bool fail_fast = false;
  bool quiet = false;
  bool detaches = false;
  // Whether the run belongs to an IsolatedRun, and so ends at a pause and prints no results.
  bool is_isolated = false;
  Instant deadline = kNever;
  Format format = Format::table;
  bool writes_records = false;  // See ProgressRecords. They take the place of the results.
};

// Runs `onward run`: takes ownership of the run folder, runs `setup`, drives the coordinator while it shows
// the progress, prints the summary, and runs `on_finish`.
//
// The run must be free, and the plan must have been applied to it. All that the constructor is given must
// outlive the object, and only the main thread may use it.
class RunSession {
 public:
  RunSession(RunPlan& plan, RunFolder& run, const SelectionCounts& counts, const SessionFlags& flags);

  // Returns the exit code. It runs `on_finish` however the run ends.
  ExitCode run();

 private:
  SchedulerConfig scheduler_config();
  ExitCode run_trials();
  void on_event(const Event& event);
  void print_job_message(const std::string& message);
  void close(ExitCode code);
  void announce() const;
  void warn_of_occupied_gpus() const;
  // Runs `setup` and `build`, and returns why no trial can start, if none can.
  std::optional<std::string> set_up();
  void watch_code();
  void report_halt();
  ExitCode exit_code();

  RunPlan& plan_;
  RunFolder& run_;
  const SelectionCounts& counts_;
  SessionFlags flags_;
  Instant started_;
  SelectedJobs jobs_;
  OutcomeCounts outcomes_;
  Progress progress_;
  std::optional<ProgressRecords> records_;
  TuningMessages tuning_messages_;
  CodeWatch code_;
  bool is_counting_ = false;  // It is false for the plan's own events, which `counts_` includes already.
  CoordinatorProcess process_;
  HaltReason reported_halt_ = HaltReason::none;
  std::string reported_commit_;
  bool has_reported_changed_file_ = false;
};

}  // namespace onward
