#include "slurm/allocation.h"

#include <utility>

#include "os/async_subprocess.h"
#include "os/clock.h"
#include "os/environment.h"
#include "slurm/commands.h"

namespace onward {
namespace {

std::optional<uint32_t> positive_variable(const char* name) {
  const auto number = parse_integer(os::variable(name).value_or(""));
  return number > 0 ? std::optional(static_cast<uint32_t>(number.value_or(0))) : std::nullopt;
}

}  // namespace

std::optional<SlurmAllocation> SlurmAllocation::current() {
  const auto id = os::variable("SLURM_JOB_ID");
  const auto node = os::variable("SLURMD_NODENAME");
  if (!id || !node) return std::nullopt;
  SlurmAllocation job{*id, *node, positive_variable("SLURM_JOB_NUM_NODES").value_or(1),
                      positive_variable("SLURM_CPUS_ON_NODE")};
  if (const auto mib = positive_variable("SLURM_MEM_PER_NODE")) {
    job.memory_bytes = *mib * kMiB;
  } else if (const auto each = positive_variable("SLURM_MEM_PER_CPU"); each && job.cpus) {
    job.memory_bytes = *each * kMiB * *job.cpus;
  }
  return job;
}

std::optional<Instant> AllocationClock::query_end() const {
  const auto answer =
      os::output_of({"squeue", "--noheader", "--jobs=" + id_, "--format=%L"}, "", std::chrono::seconds(5));
  const auto left = answer ? parse_slurm_time(*answer) : std::nullopt;
  return left ? std::optional(os::now() + *left) : std::nullopt;
}

Duration AllocationClock::take_shift() {
  // Slurm counts whole seconds, so a small difference means nothing.
  constexpr Duration kNoise = std::chrono::seconds(2);
  const Instant end = end_ == kNever ? end_ : query_end().value_or(end_);
  return std::chrono::abs(end - end_) > kNoise ? end - std::exchange(end_, end) : Duration();
}

std::vector<Variable> slurm_rank_variables(uint32_t rank, const ResourceRequest& needs) {
  const uint32_t each = needs.ranks_per_node();
  return {{"SLURM_PROCID", std::to_string(rank)},         {"SLURM_LOCALID", std::to_string(rank % each)},
          {"SLURM_NODEID", std::to_string(rank / each)},  {"SLURM_NNODES", std::to_string(needs.nodes())},
          {"SLURM_NTASKS", std::to_string(needs.ranks)},  {"SLURM_NPROCS", std::to_string(needs.ranks)},
          {"SLURM_NTASKS_PER_NODE", std::to_string(each)}};
}

}  // namespace onward
