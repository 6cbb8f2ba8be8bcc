#include "core/observe.h"

#include <algorithm>
#include <limits>

#include "base/overloaded.h"
#include "core/outcome.h"

namespace onward {
namespace {

constexpr Ticket kEveryTicket = std::numeric_limits<Ticket>::max();

const Trial* holder_of(const State& state, const WorkerState& worker, Ticket ticket) {
  const auto assignment = std::ranges::find(worker.open, ticket, &Assignment::ticket);
  return assignment == worker.open.end() ? nullptr : state.find(assignment->trial);
}

void release_unstarted(Ledger& ledger, const WorkerState& worker, Ticket through) {
  for (const Assignment& assignment : std::deque(worker.open)) {
    if (assignment.ticket <= through && ledger.state().find(assignment.trial)->status != Status::running) {
      ledger.record(Released{assignment.trial});
    }
  }
}

}  // namespace

void observe_reports(Ledger& ledger, uint32_t worker_index, std::span<const Report> reports) {
  const State& state = ledger.state();
  const WorkerState& worker = state.workers()[worker_index];
  for (size_t i = 0; i < reports.size(); ++i) {
    const bool end_follows = i + 1 < reports.size() && std::holds_alternative<EndedReport>(reports[i + 1]);
    std::visit(Overloaded{
                   [&](const StartedReport& report) {
                     const Trial* trial = end_follows ? nullptr : holder_of(state, worker, report.ticket);
                     if (trial && trial->status != Status::running) {
                       ledger.record(Started{trial->def.id, report.at});
                     }
                   },
                   [&](const WarmedReport& report) {
                     const Trial* trial = holder_of(state, worker, report.ticket);
                     if (trial && trial->attempts.back().warming) ledger.record(Warmed{trial->def.id});
                   },
                   [&](const SavedReport& report) {
                     const Trial* trial = holder_of(state, worker, report.ticket);
                     if (trial && report.number > trial->attempts.back().saves) {
                       ledger.record(Saved{trial->def.id, report.checkpoint});
                     }
                   },
                   [&](const MarkReport& report) {
                     const Trial* trial = holder_of(state, worker, report.ticket);
                     const std::vector<Mark>* marks = trial ? &*trial->attempts.back().marks : nullptr;
                     if (marks && (marks->empty() || marks->back().step < report.mark.step)) {
                       ledger.record(Marked{trial->def.id, report.mark});
                     }
                   },
                   [&](const DamageReport& report) {
                     const Trial* trial = holder_of(state, worker, report.ticket);
                     const Save* given = trial ? trial->attempts.back().given.get() : nullptr;
                     if (given && given->path == report.path) {
                       ledger.record(Discarded{trial->def.id, report.path, report.how});
                     }
                   },
                   [&](const EndedReport& report) {
                     const Trial* trial = holder_of(state, worker, report.ticket);
                     if (trial) ledger.record(conclude(*trial, classify(report.facts), report.facts));
                   },
                   [&](const ReleasedReport& report) { release_unstarted(ledger, worker, report.through); },
                   [&](const LeavingReport&) {
                     if (!worker.leaving) ledger.record(WorkerLeaving{worker.added.worker});
                     release_unstarted(ledger, worker, kEveryTicket);
                   },
                   [&](const ArrivedReport& report) {
                     if (worker.added.is_queued()) {
                       ledger.record(WorkerArrived{worker.added.worker, report.site});
                     }
                   },
                   [](const HeartbeatReport&) {},
               },
               reports[i]);
  }
}

void observe_death(Ledger& ledger, uint32_t worker_index, Timestamp last_sign, const Ending& ending) {
  const WorkerState& worker = ledger.state().workers()[worker_index];
  const bool died = !worker.leaving || !worker.open.empty();
  release_unstarted(ledger, worker, kEveryTicket);
  while (!worker.open.empty()) {
    const Trial& trial = *ledger.state().find(worker.open.front().trial);
    const Timestamp started_at = trial.attempts.back().facts.started_at;
    Facts facts{.started_at = started_at,
                .lasted = std::max(Duration(), last_sign - started_at),
                .evidence = "its worker died" +
                            (worker.added.job.empty() ? "" : " in Slurm job " + worker.added.job)};
    blame_job(ending, facts);
    ledger.record(conclude(trial, ending.fate == Fate::none ? Status::lost : classify(facts), facts));
  }
  ledger.record(WorkerGone{worker.added.worker, died, died ? ending : Ending()});
}

}  // namespace onward
