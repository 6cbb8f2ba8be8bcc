#pragma once

#include <map>
#include <set>

#include "backend/local/other_runs.h"
#include "model/state.h"

namespace onward {

// This run's side of sharing a host: which of its workers hold what, and its place in the line.
//
// The run that holds the least of the machine goes first, and of equals the one that has waited longest. A
// run keeps its place for two seconds after it is served, so that short trials do not pay for a handover
// each.
//
// It reads no clock, and reaches other runs only through the board. The state and the board must outlive it,
// and only the coordinator's thread may call it.
class HostSharing {
 public:
  using Holdings = std::map<uint32_t, Allocation>;  // The key is an index into State::workers.

  // `reuses_processes` says that a worker may keep a process on its GPUs after an attempt.
  HostSharing(const State& state, ClaimBoard& board, uint64_t host_memory_bytes, bool reuses_processes);

  // Each step calls these in order, and `claim` only if it has something to start.
  // Takes what the workers hold now, and reads what the other runs do.
  void begin_step(Holdings held, Instant now);
  // Publishes these claims beside the present ones, and reads the others' again. The caller must then check
  // for a conflict, and call `confirm` if there is none.
  void claim(const Holdings& wanted, const Capacity& capacity, Instant now);
  void confirm(const Holdings& granted, Instant now);
  // Publishes the claims that stand, and what the run waits for.
  void end_step(std::optional<ClaimRequest> request, const Capacity& capacity, Instant now);

  // Returns the others as they were last read, with nothing of this run's added yet.
  OtherRuns others() const { return {others_, {0, since_, id_}, host_memory_bytes_}; }
  // Returns the GPUs that any run holds, this one included.
  std::vector<Gpu> held_gpus() const;
  // Returns the idle workers whose reused process keeps something that another run asks for.
  std::set<uint32_t> workers_in_the_way() const;
  // Returns whether the reused process of such a worker is on exactly these GPUs.
  bool has_process_on(uint32_t worker, const std::vector<Gpu>& gpus) const {
    return names_of(lingering_.at(worker).gpus) == names_of(gpus);
  }

 private:
  void read_others();
  void publish(const Holdings& held, const Capacity& capacity, Instant now);

  const State& state_;
  ClaimBoard& board_;
  uint64_t host_memory_bytes_;
  bool reuses_processes_;
  std::string id_ = board_.own_id();
  std::vector<LiveRun> others_;
  Holdings held_;
  Holdings lingering_;             // What a worker no longer holds for a trial, but may still be using.
  std::set<uint32_t> cleaned_up_;  // The workers of `lingering_` that were gone a step ago.
  std::optional<ClaimRequest> request_;
  Instant since_ = kNever;
  Instant turn_ends_ = kNever;
};

}  // namespace onward
