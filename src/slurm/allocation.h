#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "base/variable.h"
#include "slurm/commands.h"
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
  uint32_t gpus = 0;                     // on this node

  // Returns nothing outside a job, and also in a shell on a login node that only holds an allocation.
  static std::optional<SlurmAllocation> current();
};

// Tracks when a Slurm job will end, on this process's clock. It asks squeue, because Slurm may grant less
// time than was requested. The constructor and take_shift() can each block for 5 seconds. It is not
// thread-safe.
class AllocationClock {
 public:
  explicit AllocationClock(const SlurmAllocation& job);

  // Returns kNever if the job has no limit, or if Slurm did not answer the constructor.
  Instant end() const { return end_; }
  // Returns a warning if Slurm did not answer the constructor, and otherwise an empty string.
  const std::string& warning() const { return warning_; }
  // Asks Slurm again, and returns how far a suspension or a new limit has moved the end. A change of up to 2
  // seconds is ignored.
  Duration take_shift();
  // Returns whether Slurm has chosen the job for preemption, of which it tells no batch script until the
  // grace time is over. It asks at most every 30 seconds once the job has settled, and never blocks.
  bool is_preempted(Instant now);

 private:
  std::unique_ptr<os::AsyncSubprocess> ask() const;
  std::optional<ListedJob> own_line(const os::AsyncSubprocess::Result& answer) const;

  std::string id_;
  Instant end_ = kNever;
  std::string warning_;
  std::string preempted_before_;  // ListedJob::preempted_at at the start, which an earlier run may have left
  Instant began_;
  Instant next_question_{};
  std::unique_ptr<os::AsyncSubprocess> question_;
};

// Returns the SLURM_* variables that srun would give this rank. Some programs find their rank by them, and
// the values that the worker inherited would mislead those.
std::vector<Variable> slurm_rank_variables(uint32_t rank, const ResourceRequest& needs);

}  // namespace onward
