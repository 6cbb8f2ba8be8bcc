#pragma once

#include <bitset>

#include "os/cgroup.h"
#include "os/port.h"
#include "worker/contact.h"
#include "worker/gpu_sampler.h"
#include "worker/supervise.h"

namespace onward {

// Runs attempts with real processes: any warm-ups, then `before`, the command and `after`, and then ends
// whatever is left of them.
class AttemptRunner {
 public:
  AttemptRunner(RunLayout layout, std::string worker_name, Contact& contact);

  Facts run(const Task& task);
  // Ends every process of an attempt that an error has cut short.
  void abandon();

 private:
  struct Setting;

  Facts launch(const Task& task, const AttemptFiles& files, bool is_warmup);
  Setting prepare(const Task& task, const AttemptFiles& files, const Checkpoint* given);
  os::Environment environment_for(const Setting& setting, const std::vector<Variable>& of_rank) const;
  Facts run_command(const Setting& setting, bool is_warmup);
  Facts run_hook(const Setting& setting, const Command& hook, const Watch& watch);
  void run_step(const Setting& setting, const Command& command, std::span<os::Launch> launches,
                const Limits& limits, const Watch& watch, Facts& facts);
  void sweep(const Setting& setting, std::span<Capture> captures);
  void wait_for_own_signal(Facts& facts);
  void check_disk(const Facts& facts) const;
  KillReason urged() { return contact_.worker().urge().reason; }

  RunLayout layout_;
  std::string worker_name_;
  std::string marker_;
  Contact& contact_;
  ProcessTree tree_;
  GpuSampler gpu_sampler_;
  os::PortLease port_;
  os::PortLease master_port_;
  os::Environment inherited_;
  std::optional<os::Cgroup> own_cgroup_;
  std::bitset<256> shards_made_;
};

}  // namespace onward
