// What goes wrong in a world.

#include "coordinator_process.h"

namespace onward::sim {

using std::chrono::seconds;

// Each seed has about half of the kinds, since some hide others.
bool World::strikes(const char* fault, size_t odds) {
  if (!has_faults_ || !chance_.one_in(odds) || Hasher().add(seed_).add(fault).digest() % 2 == 0) return false;
  chance_.tell("FAULT: {}", fault);
  ++tally_[fault];
  return true;
}

bool World::meddle_with_write(bool may_freeze) {
  if (may_freeze && !is_frozen_in_write_ && strikes("a process frozen in a write", 400)) {
    is_frozen_in_write_ = true;
    for (const auto& [name, member] : workers_) {
      if (member.is_stepping) auditor_.excuse(name);
    }
    for (const SimulatedCoordinator& process : coordinators_) {
      if (process.is_stepping) auditor_.excuse_epoch(process.journal.epoch());
    }
    for (const Instant until = chance_.now + chance_.up_to(seconds(100)); chance_.now < until;) tick();
    is_frozen_in_write_ = false;
    chance_.tell("it wakes");
  }
  return strikes("a crash in a write", 80);
}

void World::lose_power() {
  auditor_.excuse_all();
  while (!workers_.empty()) end_worker(std::string(workers_.begin()->first), "NODE_FAIL");
  coordinators_.clear();
  disk_.lose_power();
}

void World::inject_fault() {
  if (strikes("a power cut", 60)) lose_power();
  disk_.is_full = disk_.is_full ? !chance_.one_in(4) : strikes("a full disk", 60);
  if (!coordinators_.empty()) {
    SimulatedCoordinator& owner = coordinators_.back();
    if (strikes("a zombie coordinator", 100))
      owner.frozen_until = chance_.now + seconds(55) + chance_.up_to(seconds(30));
    if (!owner.is_stepping && strikes("a new commit", 40)) {
      owner.run.recorder().record(GitChanged{{std::to_string(owner.run.state().git_states().size())}});
      owner.scheduler.withdraw_queued();
    }
    if (strikes("a killed coordinator", 40)) end_coordinator(owner);
  }
  if (workers_.empty()) return;
  auto& [key, member] = *std::next(workers_.begin(), static_cast<int>(chance_.below(workers_.size())));
  const std::string name = key;
  if (strikes("a frozen worker", 80)) {
    member.frozen_until = chance_.now + chance_.up_to(seconds(100));
    auditor_.excuse(name);
  }
  if (member.job && !member.is_cut_off) {
    FakeSlurm::Job& job = slurm_.jobs[*member.job];
    if (strikes("a cancelled job", 60)) job.is_cancelled = true;
    if (strikes("a job that is requeued while it runs on", 60)) {
      job.state = "PENDING";
      ++job.restarts;
      member.is_cut_off = true;
      auditor_.excuse(name);
    } else if (strikes("a failed node", 80)) {
      auditor_.excuse(name);
      disk_.lose_host(member.process->host);
      return end_worker(name, "NODE_FAIL");
    }
  }
  if (strikes("a killed worker", 40)) end_worker(name, "FAILED");
}

}  // namespace onward::sim
