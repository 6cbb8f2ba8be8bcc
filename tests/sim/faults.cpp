// Injects the faults of a simulation.

#include "simulated_coordinator.h"

namespace onward::sim {

using std::chrono::seconds;

// Each seed has about half of the kinds, since some hide others.
bool Simulation::injects(const char* fault, size_t odds) {
  if (!has_faults_ || !context_.one_in(odds) || Hasher().add(seed_).add(fault).digest() % 2 == 0) {
    return false;
  }
  context_.trace("FAULT: {}", fault);
  ++coverage_.faults[fault];
  return true;
}

void Simulation::inject_lasting_faults() {
  disk_.before_write = [this](bool may_freeze) { return inject_write_fault(may_freeze); };
  if (injects("late visibility", 1)) disk_.max_lag = seconds(20);
  if (injects("syncs that fail", 1)) disk_.sync_failure_odds = 60;
  if (injects("a controller that times out", 1)) slurm_.timeout_odds = 3;
}

// Files still become visible late, since that is how NFS works.
void Simulation::stop_faults() {
  context_.trace("the faults stop");
  has_faults_ = disk_.is_full = false;
  disk_.sync_failure_odds = slurm_.timeout_odds = 0;
}

bool Simulation::inject_write_fault(bool may_freeze) {
  if (may_freeze && !is_frozen_in_write_ && injects("a process frozen in a write", 400)) {
    is_frozen_in_write_ = true;
    for (const auto& [name, worker] : workers_) {
      if (worker.turns.is_in_turn) launches_.exempt_worker(name);
    }
    for (const SimulatedCoordinator& process : coordinators_) {
      if (process.turns.is_in_turn) launches_.exempt_epoch(process.epoch());
    }
    for (const Instant until = context_.now + context_.up_to(seconds(100)); context_.now < until;) tick();
    is_frozen_in_write_ = false;
    context_.trace("it wakes");
  }
  return injects("a crash in a write", 80);
}

void Simulation::lose_power() {
  launches_.exempt_all_workers();
  while (!workers_.empty()) end_worker(std::string(workers_.begin()->first), "NODE_FAIL");
  coordinators_.clear();
  disk_.lose_power();
}

void Simulation::inject_faults() {
  if (injects("a power cut", 60)) lose_power();
  disk_.is_full = disk_.is_full ? !context_.one_in(4) : injects("a full disk", 60);
  if (!coordinators_.empty()) {
    SimulatedCoordinator& owner = coordinators_.back();
    if (injects("a zombie coordinator", 100)) {
      owner.turns.frozen_until = context_.now + seconds(55) + context_.up_to(seconds(30));
    }
    if (injects("a new commit", 40)) owner.change_code();
    if (injects("a killed coordinator", 40)) end_coordinator(owner);
  }
  if (workers_.empty()) return;
  auto& [key, worker] = *std::next(workers_.begin(), static_cast<int>(context_.below(workers_.size())));
  const std::string name = key;
  if (injects("a frozen worker", 80)) {
    worker.turns.frozen_until = context_.now + context_.up_to(seconds(100));
    launches_.exempt_worker(name);
  }
  if (worker.job && !worker.is_cut_off) {
    FakeSlurm::Job& job = slurm_.jobs[*worker.job];
    if (injects("a cancelled job", 60)) job.is_cancelled = true;
    if (!job.is_kubernetes && injects("a job that is requeued while it runs on", 60)) {
      job.state = "PENDING";
      ++job.restarts;
      for (const std::string& member : workers_of(*worker.job)) {
        workers_.at(member).is_cut_off = true;
        launches_.exempt_worker(member);
      }
    } else if (injects("a failed node", 80)) {
      disk_.lose_host(worker.process->host);
      for (const std::string& member : workers_of(*worker.job)) {
        launches_.exempt_worker(member);
        end_worker(member, "NODE_FAIL");
      }
      return;
    }
  }
  if (worker.process->has_warm_process() && injects("a killed warm process", 15)) {
    worker.process->kill_warm_process();
  }
  if (!injects("a killed worker", 40)) return;
  const bool has_keeper = worker.job && slurm_.jobs[*worker.job].is_shared && !worker.is_cut_off;
  const int host = worker.process->host;
  end_worker(name, "FAILED");
  if (!has_keeper) return;
  try {
    Mount disk(disk_, host);
    append_to_log(disk, layout_.reports(name), Report(KilledReport{"it was killed"}));
  } catch (const Error& error) {
    context_.trace("its job cannot report that: {}", error.what());
  } catch (const Crash&) {
    context_.trace("its job dies as it reports that");
  }
}

}  // namespace onward::sim
