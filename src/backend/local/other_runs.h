#pragma once

#include <deque>
#include <span>

#include "backend/local/resource_pool.h"
#include "backend/local/run_claims.h"

namespace onward {

// Returns how much of the machine a trial takes, in millionths: the largest of its shares of the CPUs, the
// GPUs and the memory. This is the measure of dominant resource fairness.
uint64_t load_of(const ResourceRequest& needs, const Capacity& capacity);

// Works out what the other runs on the host keep from this one: what they hold, and what must stay free for
// those that are ahead of it in the line. It is a value that is made for one decision, and does no I/O. The
// runs must outlive it.
class OtherRuns {
 public:
  OtherRuns(std::span<const LiveRun> runs, Priority own, uint64_t host_memory_bytes);
  OtherRuns(const OtherRuns&) = delete;
  OtherRuns& operator=(const OtherRuns&) = delete;

  // Adds what the others hold to the pool.
  void hold_claims(ResourcePool& pool) const;
  // Must be told of all that this run holds or is about to, and of how much that adds to its load.
  void add_own(const Allocation& allocation, uint64_t load);
  // Adds to the pool what the runs that are now ahead would take next. A run takes one trial after another,
  // until it has to wait or is no longer ahead.
  void reserve_for_runs_ahead(ResourcePool& pool);

  // Return the words that name the runs which hold some of a resource that this run can use, and the runs
  // for which something was reserved. They are empty if there are none.
  std::string describe_holders(WaitReason resource, const Capacity& capacity) const;
  std::string describe_runs_ahead() const;

 private:
  // A run that has a request, and the host as that run sees it.
  struct Waiter {
    Waiter(const LiveRun& waiting, const ClaimRequest& asked, uint64_t host_memory_bytes);

    const LiveRun& run;
    const ClaimRequest& request;
    Priority priority = run.priority;
    uint32_t left = request.count;
    Capacity capacity;
    ResourcePool pool{capacity, 0};
  };

  void show_to_waiters(const Allocation& allocation);

  std::span<const LiveRun> runs_;
  Priority own_;
  uint64_t host_memory_bytes_;
  std::deque<Waiter> waiters_;
};

}  // namespace onward
