#include "store/worker_watch.h"

#include <utility>

#include "os/processes.h"
#include "store/copies.h"
#include "store/reboot.h"
#include "store/report_events.h"

namespace onward {

Timestamp WorkerWatch::last_activity_of(const State& state, const WorkerState& worker) const {
  if (worker.open.empty()) return {};
  const Attempt& attempt = state.find(worker.open.front().trial)->attempts.back();
  const AttemptFiles files = layout_.attempt(attempt.filed_trial, attempt.filed_number, worker.added.worker);
  Timestamp last{};
  for (const std::string& path : {layout_.reports(worker.added.worker), files.stdout_file(),
                                  files.stderr_file(), files.metrics_file(), files.telemetry_file()}) {
    last = std::max(last, files_.inspect(path).value_or(os::FileInfo()).modified);
  }
  return last;
}

std::map<std::string, std::string> WorkerWatch::collect(EventRecorder& recorder, const Probe& probe,
                                                        Instant now) {
  std::map<std::string, std::string> faults;
  std::map<uint32_t, WorkerEnding> dead;
  // If this process or the disk was frozen, the workers' silence in that time proves nothing.
  const bool was_frozen = now - std::exchange(last_collect_, now) > kHeartbeatTimeout / 4;
  for (const auto& [name, index] : recorder.state().live_workers()) {
    if (!watched_.contains(index)) {
      watched_.emplace(index, Watched{{files_, layout_.reports(name), first_offsets_[index]}, now});
    }
    Watched& watched = watched_.at(index);
    const WorkerState& worker = recorder.state().workers()[index];

    // The worker is probed before its log is read, because the log is complete only if the worker was already
    // dead.
    const auto [liveness, ending] =
        is_copy_of(files_, layout_, worker.added.folder)
            ? WorkerHealth{Liveness::dead,
                           {.explanation = "its worker belongs to the folder that this run was copied from"}}
        : !worker.added.pilot && ended_with_reboot(files_, worker.added.process, {layout_.reports(name)})
            ? WorkerHealth{Liveness::dead}
            : probe(worker);
    const std::vector<Report> reports = watched.reports.read_new();
    if (!reports.empty() || was_frozen || liveness == Liveness::alive) watched.last_report_at = now;
    observe_reports(recorder, index, reports);
    for (const Report& report : reports) {
      const auto* leaving = std::get_if<LeavingReport>(&report);
      if (leaving && !leaving->fault.empty()) faults[name] = leaving->fault;
      if (const auto* killed = std::get_if<KilledReport>(&report)) {
        dead[index] = {.explanation = killed->explanation};
      }
    }
    const bool presumed_dead =
        (worker.leaving && worker.open.empty()) || now - watched.last_report_at > kHeartbeatTimeout;
    if (liveness == Liveness::dead || (liveness == Liveness::unknown && presumed_dead)) dead[index] = ending;
  }
  for (const auto& [index, ending] : dead) {
    observe_death(recorder, index, last_activity_of(recorder.state(), recorder.state().workers()[index]),
                  ending);
    watched_.erase(index);
  }
  return faults;
}

WorkerWatch::Offsets WorkerWatch::offsets() const {
  Offsets offsets;
  for (const auto& [index, watched] : watched_) offsets[index] = watched.reports.offset();
  return offsets;
}

WorkerHealth probe_locally(const WorkerState& worker) {
  return {worker.added.pilot ? Liveness::unknown : os::liveness_of(worker.added.process)};
}

}  // namespace onward
