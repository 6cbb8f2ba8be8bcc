#pragma once

#include "cli/intent.h"
#include "cli/output.h"
#include "cli/tuning_news.h"
#include "core/scheduler.h"
#include "core/scoreboard.h"

namespace onward {

// What `run` prints once its trials are over.
struct Epilogue {
  const Intent& intent;
  const RunFolder& run;
  const Survey& survey;
  const Scoreboard& score;
  const Scheduler& scheduler;
  const TuningNews& news;
  ExitCode code;
  Halt halt = scheduler.has_work_left() ? scheduler.halt() : Halt::none;

  void print_results(Format format, bool is_quiet) const;
  void print_summary(Duration elapsed) const;
  // What to do next.
  void advise() const;
};

}  // namespace onward
