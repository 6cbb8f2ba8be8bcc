#include "store/report_events.h"

#include <algorithm>
#include <limits>

#include "base/overloaded.h"
#include "diagnosis/outcome.h"

namespace onward {
namespace {

constexpr Ticket kEveryTicket = std::numeric_limits<Ticket>::max();

const Trial* trial_with_ticket(const State& state, const WorkerState& worker, Ticket ticket) {
  const auto assignment = std::ranges::find(worker.open, ticket, &Assignment::ticket);
  return assignment == worker.open.end() ? nullptr : state.find(assignment->trial);
}

void release_unstarted(EventRecorder& recorder, const WorkerState& worker, Ticket through) {
  for (const Assignment& assignment : std::deque(worker.open)) {
    if (assignment.ticket <= through && recorder.state().find(assignment.trial)->status != Status::running) {
      recorder.record(Released{assignment.trial});
    }
  }
}

// Returns whether the report is about the attempt by which its trial has ended well.
bool decides_trial(const TeardownReport& report, const Trial& trial, uint32_t worker_index) {
  const Attempt* attempt = trial.latest();
  return attempt && attempt->filed_number == report.attempt && attempt->worker == worker_index &&
         trial.is_done() && trial.status == attempt->status && !is_bad_ending(trial.status);
}

}  // namespace

void observe_reports(EventRecorder& recorder, uint32_t worker_index, std::span<const Report> reports) {
  const State& state = recorder.state();
  const WorkerState& worker = state.workers()[worker_index];
  for (size_t i = 0; i < reports.size(); ++i) {
    const bool end_follows = i + 1 < reports.size() && std::holds_alternative<EndedReport>(reports[i + 1]);
    std::visit(Overloaded{
                   [&](const StartedReport& report) {
                     const Trial* trial =
                         end_follows ? nullptr : trial_with_ticket(state, worker, report.ticket);
                     if (trial && trial->status != Status::running) {
                       recorder.record(Started{trial->def.id, report.at});
                     }
                   },
                   [&](const WarmedReport& report) {
                     const Trial* trial = trial_with_ticket(state, worker, report.ticket);
                     if (trial && trial->attempts.back().warming) recorder.record(Warmed{trial->def.id});
                   },
                   [&](const SavedReport& report) {
                     const Trial* trial = trial_with_ticket(state, worker, report.ticket);
                     if (trial && report.number > trial->attempts.back().saves) {
                       recorder.record(Saved{trial->def.id, report.checkpoint});
                     }
                   },
                   [&](const MarkReport& report) {
                     const Trial* trial = trial_with_ticket(state, worker, report.ticket);
                     if (!trial || trial->has_lost_at_rung()) return;
                     const std::vector<StepScore>& marks = *trial->attempts.back().marks;
                     if (marks.empty() || marks.back().step < report.mark.step) {
                       recorder.record(Marked{trial->def.id, report.mark});
                     }
                   },
                   [&](const DamageReport& report) {
                     const Trial* trial = trial_with_ticket(state, worker, report.ticket);
                     const CommittedCheckpoint* given = trial ? trial->attempts.back().given.get() : nullptr;
                     if (given && given->path == report.path) {
                       recorder.record(Discarded{trial->def.id, report.path, report.how});
                     }
                   },
                   [&](const EndedReport& report) {
                     const Trial* trial = trial_with_ticket(state, worker, report.ticket);
                     if (trial) {
                       recorder.record(judge_attempt(*trial, classify(report.result), report.result));
                     }
                   },
                   [&](const TeardownReport& report) {
                     const Trial* trial = state.find(report.trial);
                     if (trial && decides_trial(report, *trial, worker_index)) {
                       recorder.record(TeardownFailed{report.trial, trial->status, report.evidence});
                     }
                   },
                   [&](const ReleasedReport& report) { release_unstarted(recorder, worker, report.through); },
                   [&](const LeavingReport&) {
                     if (!worker.leaving) recorder.record(WorkerLeaving{worker.added.worker});
                     release_unstarted(recorder, worker, kEveryTicket);
                   },
                   [&](const ArrivedReport& report) {
                     if (worker.added.is_queued()) {
                       recorder.record(WorkerArrived{worker.added.worker, report.location});
                     }
                   },
                   [](const HeartbeatReport&) {},
                   [](const KilledReport&) {},
               },
               reports[i]);
  }
}

void observe_death(EventRecorder& recorder, uint32_t worker_index, Timestamp last_activity,
                   const WorkerEnding& ending) {
  const WorkerState& worker = recorder.state().workers()[worker_index];
  const bool died = !worker.leaving || !worker.open.empty();
  release_unstarted(recorder, worker, kEveryTicket);
  while (!worker.open.empty()) {
    const Trial& trial = *recorder.state().find(worker.open.front().trial);
    const Timestamp started_at = trial.attempts.back().result.started_at;
    AttemptResult result{
        .started_at = started_at,
        .lasted = std::max(Duration(), last_activity - started_at),
        .evidence = "its worker died" + (worker.added.job.empty() ? "" : " in job " + worker.added.job)};
    blame_job(ending, result);
    recorder.record(
        judge_attempt(trial, ending.reason == JobEndReason::none ? Status::lost : classify(result), result));
  }
  recorder.record(WorkerGone{worker.added.worker, died, died ? ending : WorkerEnding()});
}

}  // namespace onward
