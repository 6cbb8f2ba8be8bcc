#include "core/pilot.h"

#include <algorithm>

#include "base/units.h"
#include "core/diagnosis.h"

namespace onward {
namespace {

struct JobFate {
  std::string_view state;
  std::string_view in_log;
  Fate fate;
  std::string_view words;
};

// The first that matches decides. A job that was requeued has lost the state that says why.
constexpr std::array kJobFates{
    JobFate{"NODE_FAIL", "DUE TO NODE FAILURE", Fate::node_failed, "lost its node"},
    JobFate{"TIMEOUT", "DUE TO TIME LIMIT", Fate::ended_by_slurm, "reached its time limit"},
    JobFate{"PREEMPTED", "DUE TO PREEMPTION", Fate::ended_by_slurm, "was preempted"},
    JobFate{"REQUEUED", "DUE TO JOB REQUEUE", Fate::ended_by_slurm, "was requeued"},
    JobFate{"", "xceeded job memory limit", Fate::out_of_memory, "ran out of memory"},
    JobFate{"CANCELLED", " CANCELLED AT ", Fate::ended_by_slurm, "was cancelled"},
    JobFate{"OUT_OF_MEMORY", "kill event", Fate::out_of_memory, "ran out of memory"},
    JobFate{"DEADLINE", "DUE TO DEADLINE", Fate::ended_by_slurm, "reached its deadline"},
};

uint32_t whole_units(uint32_t shares) { return (shares + kWhole - 1) / kWhole; }

}  // namespace

Shape Shape::of(const Needs& needs) {
  const uint32_t undeclared_cpus = needs.ranks_per_node() > 1 ? needs.ranks_per_node() : 0;
  return {needs.nodes(), needs.cpu_shares > 0 ? whole_units(needs.cpu_shares) : undeclared_cpus,
          whole_units(needs.gpu_shares.value_or(0)), (needs.memory_bytes + kMiB - 1) / kMiB};
}

std::string Shape::describe() const {
  Strings parts;
  if (gpus > 0) parts.push_back(count_of(gpus, "GPU"));
  if (cpus > 0) parts.push_back(count_of(cpus, "CPU"));
  if (memory_mib > 0) parts.push_back(format_size(memory_mib * kMiB));
  return count_of(nodes, "node") + (parts.empty() ? "" : " with " + join(parts, ", "));
}

Ending explain_job(std::string_view job, std::string_view state, std::string_view log) {
  const auto* known = std::ranges::find_if(kJobFates, [&](const JobFate& candidate) {
    return (!state.empty() && state == candidate.state) || contains(log, candidate.in_log);
  });
  if (known != kJobFates.end()) return {known->fate, "", fmt::format("Slurm job {} {}", job, known->words)};
  const std::string last_words = diagnose({{std::string(log)}}, {}, true).line;
  return {.words = fmt::format("Slurm job {} ended{}{}{}{}", job, state.empty() ? "" : " as ", state,
                               last_words.empty() ? "" : ": ", last_words)};
}

}  // namespace onward
