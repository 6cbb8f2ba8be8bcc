#pragma once

#include <bitset>

#include "hardware/cgroup.h"
#include "os/port.h"
#include "worker/coordinator_link.h"
#include "worker/executor.h"
#include "worker/gpu_sampler.h"
#include "worker/supervise.h"

namespace onward {

// Runs attempts with real processes: any warm-ups, then `before`, the command and `after`, and then ends
// whatever is left of them.
class AttemptRunner {
 public:
  AttemptRunner(RunLayout layout, std::string worker_name, CoordinatorLink& link, Executor& executor);

  AttemptResult run(const Task& task);
  // For a follower: only the command, and only the ranks of one node.
  EndedReport run_share(const Task& task, const AttemptFiles& files, uint32_t node);
  // Ends every process of an attempt that an error has cut short.
  void abandon();

 private:
  struct Setting;

  AttemptResult launch(const Task& task, const AttemptFiles& files, bool is_warmup);
  Setting setting_for(const Task& task, const AttemptFiles& files, const Checkpoint* given);
  std::vector<Variable> variables_of_rank(const Setting& setting, uint32_t rank,
                                          const Rendezvous& master) const;
  os::Environment environment_for(const Setting& setting, const std::vector<Variable>& of_rank) const;
  AttemptResult run_before_and_command(const Setting& setting, bool is_warmup);
  void check_other_gpu_users(const Setting& setting, const AttemptResult& at_start, AttemptResult& result);
  EndedReport run_command(const Setting& setting, bool is_warmup);
  void measure(std::span<OutputCapture> captures, const AttemptFiles& files, AttemptResult& result);
  AttemptResult run_hook(const Setting& setting, const Command& hook, const Observers& watch);
  void run_step(Executor& executor, const Setting& setting, const Command& command,
                std::span<os::Launch> launches, const Limits& limits, const Observers& watch,
                AttemptResult& result);
  void sweep(const Setting& setting, std::span<OutputCapture> captures);
  void wait_for_own_signal(const RunOrder& order, AttemptResult& result);
  void check_disk(const AttemptResult& result) const;
  KillReason termination_reason() { return link_.worker().termination().for_one_that_cannot_save().reason; }

  RunLayout layout_;
  std::string worker_name_;
  std::string marker_;
  CoordinatorLink& link_;
  Executor& executor_;
  ProcessTree tree_;
  GpuSampler gpu_sampler_;
  os::PortLease port_;
  os::PortLease master_port_;
  os::Environment inherited_;
  std::optional<Cgroup> own_cgroup_;
  std::bitset<256> shards_made_;
};

}  // namespace onward
