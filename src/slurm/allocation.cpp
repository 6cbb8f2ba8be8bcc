#include "slurm/allocation.h"

#include <algorithm>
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
  // Slurm counts the GPUs only from 21.08 on, and before that just lists them.
  const std::string listed_gpus = os::variable("SLURM_JOB_GPUS").value_or("");
  job.gpus = positive_variable("SLURM_GPUS_ON_NODE")
                 .value_or(listed_gpus.empty() ? 0 : static_cast<uint32_t>(split(listed_gpus, ',').size()));
  if (const auto mib = positive_variable("SLURM_MEM_PER_NODE")) {
    job.memory_bytes = *mib * kMiB;
  } else if (const auto each = positive_variable("SLURM_MEM_PER_CPU"); each && job.cpus) {
    job.memory_bytes = *each * kMiB * *job.cpus;
  } else if (const auto per_gpu = positive_variable("SLURM_MEM_PER_GPU"); per_gpu && job.gpus > 0) {
    job.memory_bytes = *per_gpu * kMiB * job.gpus;
  }
  return job;
}

AllocationClock::AllocationClock(const SlurmAllocation& job) : id_(job.id), began_(os::now()) {
  const os::AsyncSubprocess::Result answer = ask()->wait();
  const std::optional<ListedJob> listed = own_line(answer);
  if (!listed) {
    warning_ = fmt::format(
        "the time limit of Slurm job {} is unknown, so trials may not be asked to save before it. squeue: {}",
        id_, answer.code == 0 ? "the job is not listed" : error_text_of(answer));
    return;
  }
  if (listed->time_left) end_ = os::now() + *listed->time_left;
  preempted_before_ = listed->preempted_at;
}

std::unique_ptr<os::AsyncSubprocess> AllocationClock::ask() const {
  os::Environment environment = slurm_environment();
  // The job is on this node's cluster, wherever new jobs are to go.
  environment.unset("SLURM_CLUSTERS");
  return std::make_unique<os::AsyncSubprocess>(
      os::Launch{.argv = job_listing_command(id_), .environment = &environment}, std::chrono::seconds(5));
}

std::optional<ListedJob> AllocationClock::own_line(const os::AsyncSubprocess::Result& answer) const {
  const std::vector<ListedJob> jobs = parse_listing(answer.out);
  const auto own = std::ranges::find(jobs, id_, &ListedJob::id);
  return own == jobs.end() ? std::nullopt : std::optional(*own);
}

Duration AllocationClock::take_shift() {
  // Slurm counts whole seconds, so a small difference means nothing.
  constexpr Duration kNoise = std::chrono::seconds(2);
  if (end_ == kNever) return {};
  const std::optional<Duration> left = own_line(ask()->wait()).value_or(ListedJob()).time_left;
  const Instant end = left ? os::now() + *left : end_;
  return std::chrono::abs(end - end_) > kNoise ? end - std::exchange(end_, end) : Duration();
}

bool AllocationClock::is_preempted(Instant now) {
  using std::chrono::seconds;
  if (!question_ && now >= next_question_) question_ = ask();
  const os::AsyncSubprocess::Result* answer = question_ ? question_->result() : nullptr;
  if (!answer) return false;
  const std::string preempted_at = own_line(*answer).value_or(ListedJob()).preempted_at;
  question_.reset();
  next_question_ = now + std::clamp<Duration>((now - began_) / 2, seconds(1), seconds(30));
  return !preempted_at.empty() && preempted_at != preempted_before_;
}

std::vector<Variable> slurm_rank_variables(uint32_t rank, const ResourceRequest& needs) {
  const uint32_t each = needs.ranks_per_node();
  return {{"SLURM_PROCID", std::to_string(rank)},         {"SLURM_LOCALID", std::to_string(rank % each)},
          {"SLURM_NODEID", std::to_string(rank / each)},  {"SLURM_NNODES", std::to_string(needs.nodes())},
          {"SLURM_NTASKS", std::to_string(needs.ranks)},  {"SLURM_NPROCS", std::to_string(needs.ranks)},
          {"SLURM_NTASKS_PER_NODE", std::to_string(each)}};
}

}  // namespace onward
