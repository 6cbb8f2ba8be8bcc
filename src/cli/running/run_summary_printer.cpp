#include "cli/running/run_summary_printer.h"

#include <algorithm>
#include <iterator>

#include "analysis/best_checkpoints.h"
#include "analysis/trial_rows.h"
#include "base/shell_quote.h"
#include "cli/running/precision_messages.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/failure_list.h"

namespace onward {

namespace {

void suggest_preload(const State& state) {
  constexpr Duration kWorthSaving = std::chrono::seconds(3);
  Duration total{};
  Duration imports{};
  Duration longest{};
  for (const Trial& trial : state.trials().unpacked()) {
    for (const Attempt& attempt : trial.attempts) {
      if (attempt.start + 1 != state.starts().size()) continue;
      total += attempt.result.duration();
      imports += attempt.result.import_time;
      longest = std::max(longest, attempt.result.import_time);
    }
  }
  if (2 * imports <= total || imports - longest < kWorthSaving) return;
  print_note(fmt::format(
      "Python's imports took about {:.0f}% of the trials' time. With 'preload: auto' they are done once.",
      100 * to_seconds(imports) / to_seconds(total)));
}

bool may_have_warnings(const Trial* trial) {
  const Attempt* attempt = trial ? trial->latest() : nullptr;
  return attempt &&
         (attempt->result.metrics_bytes > 0 || attempt->resumed_from() || !attempt->result.note.empty());
}

}  // namespace

void RunSummaryPrinter::print_result_warnings() const {
  Warnings warnings;
  plan.selection.walk(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().trials().peek(planned.id);
    if (may_have_warnings(trial)) row_of(run, {&planned, trial}, warnings);
    return trial != nullptr;
  });
  print_warnings(warnings.lines());
}

void RunSummaryPrinter::print_results(Format format, bool is_quiet) const {
  constexpr size_t kMaxRowsInTable = 60;
  if (format == Format::table && (halt == HaltReason::failure_streak ||
                                  (halt == HaltReason::blocked && outcomes.finished().total() == 0))) {
    return;
  }
  std::vector<Row> rows;
  Warnings warnings;
  bool has_more = false;
  plan.selection.walk(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
    const Trial* trial = run.state().trials().peek(planned.id);
    const bool fits = format != Format::table || rows.size() < kMaxRowsInTable;
    has_more = has_more || !fits;
    // Rows that are not shown are still read for their warnings, as far as this start has come.
    if (fits) {
      rows.push_back(row_of(run, {&planned, trial}, warnings));
      if (format != Format::table) add_checkpoint(run, trial, planned.cell->scenario->analysis, rows.back());
    } else if (may_have_warnings(trial)) {
      row_of(run, {&planned, trial}, warnings);
    }
    return fits || trial != nullptr;
  });
  print_rows(rows, format, MetricCatalog(plan.spec));
  if (has_more) {
    print_message(fmt::format("... and more rows: onward results {}", run.layout().as_argument()));
  }
  print_warnings(warnings.lines());
  const bool has_repeats = std::ranges::any_of(plan.selection.scenarios,
                                               [](const Scenario* s) { return s->repeat > 1 && !s->pbt; });
  if (plan.spec.revisions.size() > 1 && format == Format::table && !is_quiet) {
    print_message(fmt::format("For the verdicts: onward compare {} --by revision --baseline {}",
                              run.layout().as_argument(), shell_quote(plan.spec.revisions.front())));
  } else if (has_repeats && format == Format::table && !is_quiet) {
    print_message(fmt::format("For each cell's statistics: onward summary {}", run.layout().as_argument()));
  }
}

void RunSummaryPrinter::print_summary(Duration elapsed) const {
  StatusCounts totals = outcomes.finished();
  if (outcomes.is_exact()) totals[Status::pending] = outcomes.unfinished();
  if (totals.total() == 0 && code == ExitCode::ok) return;
  if (halt == HaltReason::failure_streak) {
    print_error(fmt::format("the first {} trials all failed alike within seconds, so the run has stopped.",
                            FailureStreak::kLength));
  }
  os::write_err(describe_failures(run, outcomes.bad_endings()));
  print_message(fmt::format("{} ({}).", totals.total() > 0 ? describe_counts(totals) : "Nothing finished",
                            format_measured(elapsed)));
  for (const std::string& line : tuning_messages.at_end(plan.selection)) print_message(line);
  for (const std::string& line : describe_precision(plan.selection, run.state())) print_message(line);
  suggest_preload(run.state());
}

void RunSummaryPrinter::advise() const {
  if (halt == HaltReason::failure_streak) {
    return print_message("After a fix, run again with --retry failed. To go on regardless, just run again.");
  }
  if (scheduler.halt() == HaltReason::no_scores) return print_error(scheduler.policy_blocker());
  if (halt == HaltReason::blocked) return print_error(placer.blocker());
  if (halt == HaltReason::changed_files) {
    return print_error(
        "a file that is part of identity changed, so nothing more was started. Put it back and run again to "
        "finish, or run again as it is to measure the new content.");
  }
  if (halt == HaltReason::stop) {
    return print_message("Stopped with work left. Run the same command again to resume.");
  }
  if (scheduler.blocked_by_filled_gpus() > 0) {
    return print_error(fmt::format(
        "other processes had filled the GPU on which {} ran out of memory, so that is no result. Run again "
        "when it is free, or accept such results with --set oom.needs_clean_gpu=false.",
        count_of(scheduler.blocked_by_filled_gpus(), "trial")));
  }
  if (scheduler.left_pending() > 0) {
    return print_error(
        fmt::format("too few GPUs are left in use for {}. Check them with nvidia-smi, and run again.",
                    count_of(scheduler.left_pending(), "trial")));
  }
  if (halt == HaltReason::fail_fast) {
    print_message("Stopped by --fail-fast. Run again to go on with the rest.");
  }
  if (halt == HaltReason::none && counts.beyond_limit > 0) {
    print_message("Reached --limit. Run again to go on with the rest.");
  }
  Strings retryable;
  outcomes.finished().for_each_present([&](Status status, uint64_t /*count*/) {
    if (is_bad_ending(status)) retryable.emplace_back(name_of(status));
  });
  if (!retryable.empty()) {
    print_message(fmt::format("To run what ended badly again, add --retry {}.", join(retryable, ",")));
  }
  if (code != ExitCode::ok || outcomes.finished()[Status::ok] > 0) return;
  print_warning(outcomes.finished().total() + (outcomes.is_exact() ? outcomes.unfinished() : 0) == 0
                    ? "no trial is selected, so nothing ran."
                    : "no trial ended ok.");
}

}  // namespace onward
