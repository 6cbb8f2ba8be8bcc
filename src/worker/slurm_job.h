#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "spec/recipe.h"

namespace onward {

// The Slurm job that this process is in.
struct SlurmJob {
  std::string id;
  std::string node;
  uint32_t nodes = 1;
  std::optional<uint32_t> cpus;  // these two are of this node
  std::optional<uint64_t> memory_bytes;

  // Not for a shell on a login node that only holds an allocation.
  static std::optional<SlurmJob> around_us();

  // Absent if there is no limit, or Slurm does not say.
  std::optional<Duration> time_left() const;
};

// For programs that find their rank as under srun, which Slurm's own values would mislead.
std::vector<Variable> slurm_rank_variables(uint32_t rank, const Needs& needs);

}  // namespace onward
