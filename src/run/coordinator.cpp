#include "run/coordinator.h"

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "store/checkpoint_files.h"
#include "store/copies.h"
#include "store/metric_files.h"
#include "store/requests.h"

namespace onward {
namespace {

constexpr Duration kTick = std::chrono::milliseconds(100);
constexpr Duration kSoonestTick = std::chrono::milliseconds(2);
constexpr Duration kLatestTick = std::chrono::milliseconds(250);
constexpr Duration kHeartbeatInterval = std::chrono::seconds(1);
constexpr Duration kWaitingFileInterval = std::chrono::milliseconds(250);
constexpr Duration kIdleWorkerExitTimeout = std::chrono::seconds(2);
constexpr uint32_t kMaxDeathsInARow = 20;

}  // namespace

Coordinator::Coordinator(RunFolder& run, JournalWriter& journal, Backend& backend, Scheduler& scheduler,
                         Listener listener)
    : run_(run),
      journal_(journal),
      backend_(backend),
      scheduler_(scheduler),
      listener_(std::move(listener)),
      discarded_(run.state().lately_discarded().begin(), run.state().lately_discarded().end()) {}

void Coordinator::step(Instant now) {
  if (now >= next_heartbeat_) {
    journal_.check_ownership();
    run_.files().overwrite(run_.layout().heartbeat(),
                           fmt::format("{} {}\n", journal_.epoch(), ++heartbeats_));
    next_heartbeat_ = now + kHeartbeatInterval;
  }
  collect(now);
  bool has_requests = false;
  if (now >= next_requests_) {
    has_requests = take_requests();
    next_requests_ = now + kTick;
  }
  const bool has_new_pilot = add_workers(now);
  const std::vector<AddressedOrder> orders = scheduler_.next(now);
  if (!run_.recorder().unwritten().empty()) last_event_ = now;
  // An order or a job goes out only once the journal can no longer forget it.
  commit(!orders.empty() || has_requests || has_new_pilot, now);
  send(orders);
  backend_.poll(now);
  if (now >= next_waiting_file_) write_waiting_file(now);
}

Instant Coordinator::due(Instant now) const {
  if (scheduler_.is_reading_ahead()) return now;
  if (scheduler_.is_drawing()) return now + kSoonestTick;
  const bool has_pilots = std::ranges::any_of(run_.state().live_workers(), [&](const auto& entry) {
    return run_.state().workers()[entry.second].added.pilot.has_value();
  });
  return now + std::clamp((now - last_event_) / 10, has_pilots ? kSoonestTick : kTick, kLatestTick);
}

void Coordinator::write_waiting_file(Instant now) {
  next_waiting_file_ = now + kWaitingFileInterval;
  std::vector<Waiting> waits = scheduler_.waits(now);
  if (waits == written_waits_) return;
  journal_.check_ownership();
  std::string lines;
  for (const Waiting& waiting : waits) append_message(lines, Notice(waiting));
  run_.files().overwrite(run_.layout().waiting(), lines);
  written_waits_ = std::move(waits);
}

void Coordinator::collect(Instant now) {
  const std::vector<Event>& events = run_.recorder().unwritten();
  const size_t first_new = events.size();
  const auto faults = run_.collect([this](const WorkerState& worker) { return backend_.probe(worker); }, now);
  // The loop runs over a copy, because the scheduler records more events.
  for (const Event& event : std::vector(events.begin() + static_cast<ptrdiff_t>(first_new), events.end())) {
    scheduler_.on_event(event, now);
    if (std::holds_alternative<Ended>(event)) deaths_in_a_row_ = 0;
    const auto* gone = std::get_if<WorkerGone>(&event);
    if (gone && gone->died && gone->ending.reason == JobEndReason::none &&
        own_workers_.contains(gone->worker)) {
      ++deaths_in_a_row_;
    }
  }
  for (const auto& [worker, fault] : faults) {
    if (!own_workers_.contains(worker)) continue;
    // A run folder that has gone explains any fault.
    journal_.check_ownership();
    throw cannot_go_on("{}", fault);
  }
  if (deaths_in_a_row_ > kMaxDeathsInARow * scheduler_.parallel()) {
    throw cannot_go_on(
        "workers keep dying before they run anything. Is the disk full, or is something killing them?");
  }
}

bool Coordinator::take_requests() {
  const std::vector<PostedRequest> posted = posted_requests(run_.files(), run_.layout());
  if (!posted.empty()) journal_.check_ownership();
  for (const auto& [path, request] : posted) {
    std::visit(Overloaded{
                   [&](const StopRequest& stop) {
                     if (stop.epoch == journal_.epoch()) scheduler_.stop({stop.force});
                   },
                   [&](const CancelRequest& cancel) { scheduler_.cancel(cancel.trial); },
               },
               request);
    spent_files_.push_back(path);
  }
  return !posted.empty();
}

bool Coordinator::add_workers(Instant now) {
  const std::vector<WorkerRequest> requests = scheduler_.worker_requests(now);
  if (!requests.empty()) journal_.check_ownership();
  bool has_new_pilot = false;
  for (const WorkerRequest& request : requests) {
    // The name is part of every path that the worker and its trials write. With the token, one that outlives
    // a deleted run cannot reach the files of a new run in the same place.
    const std::string name =
        fmt::format("w{}-{}-{}", journal_.epoch(), own_workers_.size() + 1, journal_.token());
    // Both files are made before anyone looks for them, because NFS remembers that a file was missing.
    run_.files().overwrite(run_.layout().orders(name), "");
    run_.files().overwrite(run_.layout().reports(name), "");
    const WorkerAdded added = backend_.add_worker(name, request);
    has_new_pilot = has_new_pilot || added.pilot;
    own_workers_.insert(name);
    run_.recorder().record(added);
    scheduler_.on_event(added, now);
  }
  return has_new_pilot;
}

const WorkerState& Coordinator::worker_named(const std::string& name) const {
  const std::deque<WorkerState>& workers = run_.state().workers();
  return *std::find_if(workers.rbegin(), workers.rend(),
                       [&](const WorkerState& w) { return w.added.worker == name; });
}

void Coordinator::commit(bool must_be_durable, Instant now) {
  const std::vector<Event>& events = run_.recorder().unwritten();
  for (const Event& event : events) {
    if (const auto* dropped = std::get_if<Discarded>(&event); dropped && dropped->damaged.empty()) {
      discarded_.push_back(dropped->path);
    }
    const auto* gone = std::get_if<WorkerGone>(&event);
    if (!gone) continue;
    // The clean-up comes before the death is journaled, since no later coordinator would do it after that.
    const WorkerState& worker = worker_named(gone->worker);
    const bool is_ours = !is_copy_of(run_.files(), run_.layout(), worker.added.folder);
    // A worker may also be killed after it has said that it is leaving, while it ends its service.
    if ((gone->died || worker.service_allocation.service != 0) && is_ours) {
      backend_.clean_up_after(worker.added);
    }
    // A worker that was only presumed dead may yet report, and that is kept though it is not accepted. A
    // cluster too may be wrong.
    const auto may_live = [&] {
      return worker.added.pilot ? !worker.added.is_queued()
                                : backend_.probe(worker).liveness != Liveness::dead;
    };
    if (gone->died && is_ours && may_live()) continue;
    spent_files_.push_back(run_.layout().orders(gone->worker));
    spent_files_.push_back(run_.layout().reports(gone->worker));
    if (worker.added.pilot) spent_files_.push_back(run_.layout().claim(gone->worker));
  }
  journal_.append(events);
  if (must_be_durable || (!journal_.is_synced() && now >= next_sync_)) {
    journal_.sync();
    journal_.check_ownership();
    next_sync_ = now + kTick;
    for (const std::string& path : std::exchange(spent_files_, {})) run_.files().remove(path);
    delete_discarded();
  }
  for (const Event& event : events) listener_(event);
  run_.recorder().mark_written();
}

void Coordinator::delete_discarded() {
  if (discarded_.empty()) return;
  if (!collectors_) collectors_ = collectors_of_checkpoints(load_spec(run_.state().specs().back()));
  const IsSpared is_spared = metric_files(run_.files(), *collectors_);
  for (const std::string& path : std::exchange(discarded_, {})) {
    try {
      if (!run_.state().needs_path(path)) delete_checkpoint(run_.files(), run_.layout(), path, is_spared);
    } catch (const Error&) {
      // It only takes up room, which is no reason to stop. `clean` tries again, and says why if it fails.
    }
  }
}

void Coordinator::send(const std::vector<AddressedOrder>& orders) {
  std::map<uint32_t, std::string> batches;
  std::set<uint32_t> told_to_end;
  for (const auto& [worker, order] : orders) {
    append_message(batches[worker], order);
    if (std::holds_alternative<LeaveOrder>(order) || std::holds_alternative<CancelOrder>(order)) {
      told_to_end.insert(worker);
    }
  }
  for (const auto& [index, lines] : batches) {
    const WorkerState& worker = run_.state().workers()[index];
    if (worker.gone) continue;
    // An earlier coordinator may have died in the middle of a line.
    const std::string_view fresh_line = own_workers_.contains(worker.added.worker) ? "" : "\n";
    run_.files().open(run_.layout().orders(worker.added.worker))->append(std::string(fresh_line) + lines);
    backend_.notify(worker.added);
    if (told_to_end.contains(index)) backend_.resume(worker.added);
  }
}

bool Coordinator::is_finished(Instant now) {
  if (!scheduler_.is_finished() || backend_.is_cleaning_up(now)) return false;
  stop_waiting_for_workers_ =
      std::min(stop_waiting_for_workers_, now + kIdleWorkerExitTimeout + scheduler_.teardown_time());
  return run_.state().live_workers().empty() || now >= stop_waiting_for_workers_;
}

void Coordinator::save_cache() {
  commit_now();
  run_.save_cache(journal_.position());
}

void Coordinator::close(Timestamp at, ExitCode code) {
  journal_.check_ownership();
  run_.files().remove(run_.layout().waiting());
  // The journal is synced first, so that the last record shows that all the others are durable.
  commit_now();
  run_.recorder().record(RunEnded{at, static_cast<int>(code)});
  commit(false, Instant());
}

}  // namespace onward
