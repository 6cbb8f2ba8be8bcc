#include "cli/epilogue.h"

#include <algorithm>
#include <iterator>

#include "analysis/trial_rows.h"
#include "os/terminal.h"
#include "report/failure_list.h"
#include "report/labels.h"

namespace onward {

void Epilogue::print_results(Format format, bool is_quiet) const {
  constexpr size_t kMostRowsInTable = 60;
  if (format == Format::table &&
      (halt == Halt::failure_streak || (halt == Halt::cluster && score.finished().total() == 0))) {
    return;
  }
  std::vector<Row> rows;
  Warnings warnings;
  bool has_more = false;
  intent.selection.walk(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().find(planned.id);
    const bool fits = format != Format::table || rows.size() < kMostRowsInTable;
    has_more = has_more || !fits;
    // Rows that are not shown are still read for their warnings, as far as this start has come.
    if (fits) {
      rows.push_back(row_of(run, {&planned, trial}, warnings));
    } else if (trial && trial->latest() &&
               (trial->latest()->facts.metrics_bytes > 0 || !trial->latest()->facts.note.empty())) {
      row_of(run, {&planned, trial}, warnings);
    }
    return fits || trial != nullptr;
  });
  print_rows(rows, format, Legend(intent.spec));
  if (has_more) {
    tell(fmt::format("... and more rows: onward results {}", run.layout().as_argument()));
  }
  tell_warnings(warnings.lines());
  const bool has_repeats = std::ranges::any_of(intent.selection.scenarios,
                                               [](const Scenario* s) { return s->repeat > 1 && !s->pbt; });
  if (has_repeats && format == Format::table && !is_quiet) {
    tell(fmt::format("For each cell's statistics: onward summary {}", run.layout().as_argument()));
  }
}

void Epilogue::print_summary(Duration elapsed) const {
  StatusCounts counts = score.finished();
  if (score.is_exact()) counts[Status::pending] = score.unfinished();
  if (counts.total() == 0 && code == ExitCode::ok) return;
  if (halt == Halt::failure_streak) {
    tell_error(fmt::format("the first {} trials all failed alike within seconds, so the run has stopped.",
                           FailureStreak::kLength));
  }
  os::write_err(describe_failures(run, score.bad_endings()));
  tell(fmt::format("{} ({}).", counts.total() > 0 ? describe_counts(counts) : "Nothing finished",
                   format_measured(elapsed)));
  for (const std::string& line : news.at_the_end(intent.selection)) tell(line);
}

void Epilogue::advise() const {
  if (halt == Halt::failure_streak) {
    return tell("After a fix, run again with --retry failed. To go on regardless, just run again.");
  }
  if (halt == Halt::cluster) return tell_error(scheduler.node_health()->verdict());
  if (halt == Halt::changed_files) {
    return tell_error(
        "a file of identity.files changed, so nothing more was started. Put it back and run again to finish, "
        "or run again as it is to measure the new content.");
  }
  if (halt == Halt::stop) return tell("Stopped with work left. Run the same command again to resume.");
  if (scheduler.stranded_by_filled_gpus() > 0) {
    return tell_error(fmt::format(
        "other processes had filled the GPU on which {} ran out of memory, so that is no result. Run again "
        "when it is free, or accept such results with --set oom.needs_clean_gpu=false.",
        count_of(scheduler.stranded_by_filled_gpus(), "trial")));
  }
  if (scheduler.stranded() > 0) {
    return tell_error(
        fmt::format("too few GPUs are left in use for {}. Check them with nvidia-smi, and run again.",
                    count_of(scheduler.stranded(), "trial")));
  }
  if (halt == Halt::fail_fast) tell("Stopped by --fail-fast. Run again to go on with the rest.");
  if (halt == Halt::none && survey.beyond_limit > 0) {
    tell("Reached --limit. Run again to go on with the rest.");
  }
  Strings retryable;
  score.finished().for_each_present([&](Status status, uint64_t /*count*/) {
    if (is_bad_ending(status)) retryable.emplace_back(name_of(status));
  });
  if (!retryable.empty()) {
    tell(fmt::format("To run what ended badly again, add --retry {}.", join(retryable, ",")));
  }
  if (code != ExitCode::ok || score.finished()[Status::ok] > 0) return;
  tell_warning(score.finished().total() + (score.is_exact() ? score.unfinished() : 0) == 0
                   ? "no trial is selected, so nothing ran."
                   : "no trial ended ok.");
}

}  // namespace onward
