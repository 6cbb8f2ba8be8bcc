#pragma once

#include "cli/output.h"
#include "cli/running/tuning_messages.h"
#include "run/run_plan.h"
#include "scheduler/outcome_counts.h"
#include "scheduler/scheduler.h"

namespace onward {

// Prints what `onward run` says once its trials are over: the table of results, the failures and the counts,
// and what to do next.
struct RunSummaryPrinter {
  const RunPlan& plan;
  const RunFolder& run;
  const SelectionCounts& counts;
  const OutcomeCounts& outcomes;
  const Scheduler& scheduler;
  const Placer& placer;
  const TuningMessages& tuning_messages;
  ExitCode code;
  HaltReason halt = scheduler.has_work_left() ? scheduler.halt() : HaltReason::none;

  void print_results(Format format, bool is_quiet) const;
  // Prints only the warnings that come with the results.
  void print_result_warnings() const;
  void print_summary(Duration elapsed) const;
  // Says why work is left, and which flag would go on with it.
  void advise() const;
};

}  // namespace onward
