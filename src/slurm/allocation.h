#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "base/variable.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"

namespace onward {

// The Slurm job that this process is in.
struct SlurmAllocation {
  std::string id;
  std::string node;
  uint32_t nodes = 1;
  std::optional<uint32_t> cpus;  // these two are of this node
  std::optional<uint64_t> memory_bytes;

  // Not for a shell on a login node that only holds an allocation.
  static std::optional<SlurmAllocation> around_us();
};

// When a job ends, on our own clock. It is asked of Slurm, which may grant less than was requested.
class AllocationClock {
 public:
  explicit AllocationClock(const SlurmAllocation& job) : id_(job.id), end_(ask().value_or(kNever)) {}

  Instant end() const { return end_; }
  // Asks again, and returns how far a suspension or a new limit has moved the end.
  Duration take_shift();

 private:
  std::optional<Instant> ask() const;

  std::string id_;
  Instant end_;
};

// For programs that find their rank as under srun, which Slurm's own values would mislead.
std::vector<Variable> slurm_rank_variables(uint32_t rank, const ResourceRequest& needs);

}  // namespace onward
