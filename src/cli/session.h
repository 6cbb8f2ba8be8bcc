#pragma once

#include "cli/intent.h"
#include "cli/job_limit.h"
#include "cli/output.h"
#include "cli/tuning_news.h"
#include "coordinator/code_watch.h"
#include "coordinator/life.h"
#include "core/selected_jobs.h"
#include "report/progress.h"

namespace onward {

struct SessionFlags {
  bool fail_fast = false;
  bool quiet = false;
  bool detaches = false;
  bool is_rehearsal = false;  // it ends at a pause, and prints no results
  Instant deadline = kNever;
  Format format = Format::table;
};

// One `onward run` from taking the run over to its last words.
class Session {
 public:
  Session(Intent& intent, RunFolder& run, const Survey& survey, const SessionFlags& flags);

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

  Intent& intent_;
  RunFolder& run_;
  const Survey& survey_;
  SessionFlags flags_;
  Instant started_;
  SelectedJobs jobs_;
  Scoreboard score_;
  Progress progress_;
  TuningNews news_;
  CodeWatch code_;
  bool is_counting_ = false;  // events from before the survey are in it already
  Life life_;
  Halt told_halt_ = Halt::none;
  std::set<std::string> told_nodes_;
};

}  // namespace onward
