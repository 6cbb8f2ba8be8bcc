#include "worker/srun_launcher.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "base/pattern.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "model/pilot.h"
#include "os/fd.h"
#include "os/file_system.h"
#include "os/machine.h"
#include "os/spawn.h"
#include "slurm/allocation.h"

namespace onward {
namespace {

// These ask for GPUs by the task, the socket or the whole job, which does not suit one task on each of fewer
// nodes.
constexpr std::array kUnevenGpuVariables{"SLURM_GPUS", "SLURM_GPUS_PER_TASK", "SLURM_GPUS_PER_SOCKET",
                                         "SLURM_NTASKS_PER_GPU"};

// srun would take what the job's tasks asked for as a request of its own, and that cancels --whole.
os::Environment srun_environment() {
  os::Environment environment = os::Environment::inherited();
  for (const char* name : kUnevenGpuVariables) environment.unset(name);
  for (const char* name :
       {"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_CPUS_PER_GPU",
        "SLURM_NTASKS_PER_TRES", "SLURM_GPU_BIND", "SLURM_TRES_BIND"}) {
    environment.unset(name);
  }
  return environment;
}

Strings srun_arguments(const ResourceRequest& needs, const RunLayout& layout, const AttemptFiles& files) {
  const SlurmAllocation job = SlurmAllocation::current().value_or(SlurmAllocation());
  // Scripts count their threads by this one, so the ranks get it back.
  const auto cpus = os::variable("SLURM_CPUS_PER_TASK");
  Strings argv{"srun", fmt::format("--nodes={}", needs.more_nodes),
               fmt::format("--ntasks={}", needs.more_nodes), "--ntasks-per-node=1", "--exclude=" + job.node,
               // The step gets all that the job has on those nodes, even while the last step is still being
               // cleaned up.
               "--whole", "--overlap", "--cpu-bind=none",
               "--export=ALL" + (cpus ? ",SLURM_CPUS_PER_TASK=" + *cpus : ""),
               // A follower reports how its ranks ended, so srun must not kill it when another task exits.
               "--kill-on-bad-exit=0", "--wait=0"};
  // A step that names no GPUs is given the job's own request.
  if (std::ranges::any_of(kUnevenGpuVariables,
                          [](const char* name) { return os::variable(name).has_value(); })) {
    const uint32_t gpus = needs.gpu_shares ? Shape::of(needs).gpus : job.gpus;
    argv.push_back(gpus > 0 ? fmt::format("--gres=gpu:{}", gpus) : "--gres=none");
  }
  argv.insert(argv.end(), {os::absolute_path(os::kOwnProgram), "follow", layout.root(), files.prefix()});
  return argv;
}

}  // namespace

std::string SrunLauncher::own_address() const { return os::host_name(); }

void SrunLauncher::start(const ResourceRequest& needs, const AttemptFiles& files) {
  log_path_ = files.srun_log();
  const os::Environment environment = srun_environment();
  const os::Fd log = os::open_to_append(log_path_);
  const os::Spawned srun = os::spawn({.argv = srun_arguments(needs, layout_, files),
                                      .environment = &environment,
                                      .stdout_fd = log.get(),
                                      .stderr_fd = log.get()});
  if (srun.pid == 0) os::write_all(log.get(), srun.refusal + "\n");
  srun_ = {srun.pid, os::identify(srun.pid).start_ticks};
}

AttemptResult SrunLauncher::explain_lost_node() const {
  static const Pattern blamed_node(
      R"((?:Node failure on|failed on node|srun: error:) ([\w.-]+)(?:$|: task \d|: [A-Z]))");
  const std::string log = os::disk().read_all(log_path_).value_or("");
  const Diagnosis diagnosis = diagnose({{log}}, {}, true);
  std::string node;
  blamed_node.for_each_capture(log, [&](std::string_view name) { node = name; });
  return {
      .cause = diagnosis.cause == Cause::host_memory ? diagnosis.cause : Cause::scheduler,
      .node = node,
      .evidence = "another of its nodes was lost" + (diagnosis.line.empty() ? "" : ": " + diagnosis.line)};
}

// On SIGTERM, srun kills its step.
void SrunLauncher::end() { os::send_signal(srun_, SIGTERM); }

}  // namespace onward
