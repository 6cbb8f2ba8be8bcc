#include "backend/local/local_backend.h"

#include <csignal>

#include "hardware/cgroup.h"
#include "os/clock.h"
#include "os/processes.h"
#include "os/spawn.h"
#include "slurm/allocation.h"
#include "store/worker_watch.h"
#include "worker/marker.h"

namespace onward {

WorkerAdded LocalBackend::add_worker(const std::string& name, const WorkerRequest& /*request*/) {
  auto [ours, theirs] = os::WakeupSocket::pair();
  const os::Environment environment = os::Environment::inherited();
  const os::Fd lock = sharing_ ? sharing_->lock_for(name) : os::Fd();  // See ReservationLock.
  // The worker is a new program and not a fork, because a trial's peak memory is never reported as less than
  // its parent's.
  const os::Spawned worker = os::spawn({.argv = {"onward", "worker", layout_.root(), name},
                                        .environment = &environment,
                                        .stdout_fd = lock ? lock.get() : os::Launch::kNowhere,
                                        .stdin_fd = theirs.fd(),
                                        .program = os::kOwnProgram,
                                        .tie = os::ChildKind::daemon});
  if (worker.pid == 0) throw cannot_go_on("cannot start a worker: {}.", worker.refusal);
  wakeups_[name] = std::move(ours);
  const SlurmAllocation job = SlurmAllocation::current().value_or(SlurmAllocation());
  return {
      {os::identify(worker.pid), accelerator_model_, job.id, job.node}, name, std::nullopt, layout_.root()};
}

WorkerHealth LocalBackend::probe(const WorkerState& worker) {
  const auto own = wakeups_.find(worker.added.worker);
  if (own == wakeups_.end()) return probe_locally(worker);
  if (own->second.connected()) return {Liveness::alive};
  os::wait_for(worker.added.process.pid);
  wakeups_.erase(own);
  return {Liveness::dead};
}

void LocalBackend::notify(const WorkerAdded& worker) {
  if (const auto own = wakeups_.find(worker.worker); own != wakeups_.end()) own->second.notify();
}

void LocalBackend::resume(const WorkerAdded& worker) {
  const os::Process process{worker.process.pid, worker.process.start_ticks};
  if (os::liveness_of(worker.process) == Liveness::alive && os::is_stopped(process)) {
    os::send_signal(process, SIGCONT);
  }
}

void LocalBackend::clean_up_after(const WorkerAdded& worker) {
  if (worker.process.boot != os::this_process().boot) return;
  MemoryCgroup::remove_abandoned(marker_of(worker.process));
  // The wait is bounded, because a process stuck in a driver cannot be killed at all.
  const Instant give_up = os::now() + std::chrono::seconds(30);
  const std::string mark = fmt::format("{}={}", kMarkerVariable, marker_of(worker.process));
  for (auto left = os::processes_marked(mark); !left.empty(); left = os::processes_marked(mark)) {
    for (const os::Process& process : left) os::send_signal(process, SIGKILL);
    for (const os::Process& process : left) {
      while (os::is_running(process)) {
        if (os::now() > give_up) return;
        os::sleep_for(std::chrono::milliseconds(1));
      }
    }
  }
}

void LocalBackend::add_wakeups(std::vector<os::WakeupSocket*>& sockets) {
  for (auto& [name, wakeup] : wakeups_) sockets.push_back(&wakeup);
}

std::optional<std::string> LocalBackend::close() {
  if (sharing_) wakeups_.empty() ? sharing_->remove() : sharing_->close();
  return std::nullopt;
}

}  // namespace onward
