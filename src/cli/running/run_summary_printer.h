#pragma once

#include "cli/output.h"
#include "cli/running/tuning_messages.h"
#include "run/run_plan.h"
#include "scheduler/outcome_counts.h"
#include "scheduler/scheduler.h"

namespace onward {

// What `run` prints once its trials are over.
struct RunSummaryPrinter {
  const RunPlan& plan;
  const RunFolder& run;
  const SelectionCounts& counts;
  const OutcomeCounts& score;
  const Scheduler& scheduler;
  const TuningMessages& news;
  ExitCode code;
  HaltReason halt = scheduler.has_work_left() ? scheduler.halt() : HaltReason::none;

  void print_results(Format format, bool is_quiet) const;
  void print_summary(Duration elapsed) const;
  // What to do next.
  void advise() const;
};

}  // namespace onward
