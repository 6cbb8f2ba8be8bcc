#pragma once

#include <bitset>

#include "hardware/cgroup.h"
#include "os/port.h"
#include "worker/coordinator_link.h"
#include "worker/executor.h"
#include "worker/gpu_sampler.h"
#include "worker/reuse_rules.h"
#include "worker/service.h"
#include "worker/supervise.h"

namespace onward {

// Runs one attempt at a time with real processes: any warm-ups, then the `before` hook, the command and the
// `after` hook. It then ends every process that they have left behind. A service is started before
// them all, and stays for the next attempt.
//
// A process may have only one, because it treats all descendants of the process as the attempt's. Only the
// worker's main thread may call it.
class AttemptRunner {
 public:
  // `link`, `executor` and `followers` must outlive the runner. Only a trial on several nodes needs the last.
  AttemptRunner(RunLayout layout, std::string worker_name, CoordinatorLink& link, Executor& executor,
                FollowerLauncher* followers);

  // Runs the attempt to its end, and returns what happened. Throws if the worker cannot continue through no
  // fault of the trial, as when the disk is full. Call abandon() after that.
  AttemptResult run(const Task& task);
  // Runs the command for the ranks of one `node` of a multi-node trial, other than the first node. It runs no
  // hook and no warm-up.
  EndedReport run_on_follower(const Task& task, const AttemptFiles& files, uint32_t node);
  // Returns whether a process of `reuse` is waiting for a trial while it holds GPUs.
  bool holds_gpus() const { return reused_ && reused_has_gpus_; }
  // Lets the process of `reuse` exit, if there is one, and kills it after its `grace`.
  void end_reused_process();

  // Returns whether the kernel has ever killed a process of this worker's cgroup for memory.
  bool has_had_oom_kill() const { return own_cgroup_ && oom_kills_in(*own_cgroup_) > 0; }

  // Ends the service, if there is one, with all its processes.
  void end_service();

  // Kills every process of an attempt that an exception has cut short, and waits until they are gone.
  void abandon();

 private:
  // What the hooks and the command of one launch share.
  struct Setup;

  AttemptResult run_launches(const Task& task, const AttemptFiles& files);
  // Runs the hooks and the command once, for a warm-up or for the attempt itself.
  AttemptResult launch(const Task& task, const AttemptFiles& files, bool is_warmup);
  Setup setup_for(const Task& task, const AttemptFiles& files, const Checkpoint* resume_from);
  std::vector<Variable> variables_of_rank(const Setup& setup, uint32_t rank, const Rendezvous& master) const;
  // Returns the OMP_NUM_THREADS with which `processes` share the trial's CPUs, unless the user has set it or
  // the trial is pinned.
  std::vector<Variable> thread_limit(const Task& task, uint32_t processes) const;
  // Returns the variables that a service and a command have in common.
  os::Environment shared_environment(const Task& task) const;
  bool gets_python_package(const LaunchSpec& launch_spec) const;
  void install_python();
  void add_python_package(os::Environment& environment) const;
  os::Environment environment_for(const Setup& setup, const std::vector<Variable>& rank_specific) const;
  AttemptResult run_before_and_command(const Setup& setup, bool is_warmup);
  void check_other_gpu_users(const Task& task, const AttemptResult& at_start, AttemptResult& result);
  EndedReport run_command(const Setup& setup, bool is_warmup);
  void measure(std::span<OutputCapture> captures, const AttemptFiles& files, AttemptResult& result);
  AttemptResult run_hook(const Setup& setup, const Command& hook, const Observers& observers,
                         const std::vector<Variable>& variables = {});
  // Returns the children that serve the worker from one attempt to the next.
  std::set<int> resident_pids() const;
  void run_after_hook(const Setup& setup, AttemptResult& result);
  // Gives each launch its arguments and its folder. Returns false, with the evidence, if they cannot be
  // filled.
  static bool fill_launches(const Setup& setup, const Command& command, std::span<os::Launch> launches,
                            AttemptResult& result);
  // Starts a process for each of `launches`, and supervises them until they end. It leaves `result.wall`
  // absent if one could not be started.
  void run_processes(Executor& executor, const Setup& setup, const Command& command,
                     std::span<os::Launch> launches, const Limits& limits, const Observers& observers,
                     AttemptResult& result);
  // Supervises processes that have just been started, and puts how they ended in `result`. It leaves
  // `result.wall` absent if one could not be started.
  void follow(std::span<const os::Spawned> leaders, const Setup& setup, const Limits& limits,
              const Observers& observers, AttemptResult& result);
  // Makes `reused_` a process that suits the launch, or nothing if the spec has no `reuse`. It starts none.
  void choose_reused_process(const Setup& setup, const os::Launch& launch);
  // Starts `reused_`, and returns whether it became ready. If not, `result` says why.
  bool start_reused_process(const Setup& setup, os::Launch launch, const Limits& limits,
                            std::span<OutputCapture> captures, AttemptResult& result);
  // Reports the errors that `reused_` has blamed on its previous trial.
  void report_teardown_errors();
  Service::Settings service_settings(const Task& task);
  // Returns the path of the running service's log, from the run folder.
  std::string service_log() const { return fmt::format("services/{}.{}.log", worker_name_, service_starts_); }
  static void link_service_log(const std::string& log, const AttemptFiles& files);
  // Makes `service_` the task's service, ready for use, or nothing if the task has none. If it cannot be
  // started, this returns the attempt's result.
  std::optional<AttemptResult> ensure_service(const Task& task, const AttemptFiles& files);
  // Blames the service for the result if it is the cause, and ends it unless it is fit for another trial.
  void judge_service(const RunOrder& order, AttemptResult& result);
  // Returns the limit on the command's memory, or 0. A service has the limit in its place.
  static uint64_t memory_limit_of(const Allocation& allocation) {
    return allocation.service == 0 ? allocation.needs.memory_bytes : 0;
  }

  void end_leftovers(Duration grace, std::span<OutputCapture> captures);
  // Waits briefly to see whether the signal that ended the trial was part of a shutdown.
  void wait_for_own_signal(const RunOrder& order, AttemptResult& result);
  void check_disk(const AttemptResult& result) const;
  KillReason termination_reason() { return link_.worker().termination().unless_only_to_save().reason; }

  RunLayout layout_;
  std::string worker_name_;
  std::string marker_;
  std::string python_dir_;  // the folder of the Python package, once a trial has needed it
  CoordinatorLink& link_;
  Executor& executor_;
  FollowerLauncher* followers_;
  ProcessTree tree_;
  std::optional<ReusedProcess> reused_;
  ReuseHistory reuse_history_;
  Duration reused_grace_{};
  bool reused_has_gpus_ = false;
  std::optional<Service> service_;
  uint32_t service_starts_ = 0;
  AttemptResult before_service_;  // who else used the GPUs just before the service started
  os::PortLease service_port_;
  GpuSampler gpu_sampler_;
  os::PortLease port_;         // for ONWARD_PORT
  os::PortLease master_port_;  // for the rendezvous of the ranks
  os::Environment inherited_;
  std::optional<Cgroup> own_cgroup_;
  std::bitset<256> shards_made_;  // the folders under trials/ that are known to exist
};

}  // namespace onward
