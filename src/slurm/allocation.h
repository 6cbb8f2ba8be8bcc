#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "base/variable.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"

namespace onward {

// The Slurm job that this process runs in, as its environment describes it.
struct SlurmAllocation {
  std::string id;
  std::string node;  // this node's name
  uint32_t nodes = 1;
  std::optional<uint32_t> cpus;          // on this node
  std::optional<uint64_t> memory_bytes;  // on this node

  // Returns nothing outside a job, and also in a shell on a login node that only holds an allocation.
  static std::optional<SlurmAllocation> current();
};

// Tracks when a Slurm job will end, on this process's clock. It asks squeue, because Slurm may grant less
// time than was requested. The constructor and take_shift() can each block for 5 seconds. It is not
// thread-safe.
class AllocationClock {
 public:
  explicit AllocationClock(const SlurmAllocation& job) : id_(job.id), end_(query_end().value_or(kNever)) {}

  // Returns kNever if the job has no limit, or if Slurm did not answer the constructor.
  Instant end() const { return end_; }
  // Asks Slurm again, and returns how far a suspension or a new limit has moved the end. A change of up to 2
  // seconds is ignored.
  Duration take_shift();

 private:
  std::optional<Instant> query_end() const;

  std::string id_;
  Instant end_;
};

// Returns the SLURM_* variables that srun would give this rank. Some programs find their rank by them, and
// the values that the worker inherited would mislead those.
std::vector<Variable> slurm_rank_variables(uint32_t rank, const ResourceRequest& needs);

}  // namespace onward
