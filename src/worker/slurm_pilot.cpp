#include "worker/slurm_pilot.h"

#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "os/terminal.h"
#include "slurm/allocation.h"
#include "slurm/job_ending.h"
#include "worker/preload_executor.h"
#include "worker/slot_keeper.h"
#include "worker/srun_launcher.h"
#include "worker/worker_loop.h"

namespace onward {
namespace {

SlurmAllocation own_job() {
  const auto job = SlurmAllocation::current();
  if (!job) throw cannot_go_on("this command runs only inside a Slurm job.");
  return *job;
}

// Returns whether this process may act as the worker `name`. Its orders are removed once it is given up.
bool claim_worker(const RunLayout& layout, const std::string& name) {
  return os::disk().size(layout.orders(name)) && claim(layout.claim(name));
}

void explain_interruption(const SlurmAllocation& job, const std::string& log, bool is_preempted,
                          AttemptResult& result) {
  if (result.killed == KillReason::time_limit) {
    result.evidence = fmt::format("Slurm job {} neared its time limit", job.id);
  }
  if (result.killed != KillReason::shutdown) return;
  const WorkerEnding ending =
      explain_job(job.id, is_preempted ? "PREEMPTED" : "", os::disk().read_all(log).value_or(""));
  blame_job(ending.reason != JobEndReason::none
                ? ending
                : WorkerEnding{.explanation = fmt::format("Slurm job {} was sent a signal to end", job.id)},
            result);
}

// Where Slurm does not confine a job, other jobs have the same CPUs in their masks, so no trial is pinned.
Capacity capacity_to_share(const SlurmAllocation& job, Capacity capacity) {
  capacity.cpu_limit = job.cpus.value_or(capacity.cpu_limit);
  if (capacity.cpus.size() != capacity.cpu_limit) capacity.cpus.clear();
  return capacity;
}

// Runs the attempts of a pilot in the job that was submitted for the worker `first`. Only a slot has a
// `socket`.
int serve_job(const RunLayout& layout, const PilotArguments& pilot, const std::string& first,
              Duration max_idle, std::optional<os::WakeupSocket> socket) {
  const SlurmAllocation job = own_job();
  AllocationClock clock(job);
  if (!clock.warning().empty()) os::write_err(fmt::format("warning: {}\n", clock.warning()));
  TimeLimit time_limit{pilot.job_start, clock.end(), max_idle, pilot.name != first};
  if (pilot.limit > Duration()) time_limit.end = std::min(time_limit.end, time_limit.start + pilot.limit);
  const Inventory inventory = read_inventory(pilot.gpus > 0);
  WorkerLocation location = pilot_location(job.id, job.node, inventory, pilot.gpus);
  if (socket && !time_limit.has_joined) location.capacity = capacity_to_share(job, inventory.capacity);
  if (os::now() >= time_limit.stop_deadline() && !time_limit.has_joined) {
    throw cannot_go_on("the job's time was up before it could start a trial.");
  }

  Worker worker(os::disk(), layout, pilot.name);
  CoordinatorLink link(worker, socket ? CoordinatorLink::Role::slot : CoordinatorLink::Role::pilot,
                       socket ? std::move(*socket) : os::WakeupSocket());
  link.set_job_clock(clock);
  PreloadExecutor executor(layout, link);
  SrunLauncher followers(layout);
  AttemptRunner runner(layout, pilot.name, link, executor, &followers);
  worker.arrive(std::move(location), time_limit, os::now());
  return run_attempts(link, runner, [&](Task& task) {
    EndedReport ended{.result = runner.run(task)};
    explain_interruption(job, layout.job_log(first), worker.is_preempted(), ended.result);
    // Another node of this job may be bad, and only a new job can get different nodes.
    if (ended.result.cause == Cause::scheduler) worker.leave();
    return ended;
  });
}

}  // namespace

int run_as_pilot(const RunLayout& layout, const PilotArguments& pilot, Duration max_idle) {
  own_job();
  return claim_worker(layout, pilot.name) ? serve_job(layout, pilot, pilot.name, max_idle, std::nullopt) : 0;
}

int run_as_shared_job(const RunLayout& layout, const PilotArguments& first, Duration max_idle) {
  own_job();
  if (!claim_worker(layout, first.name)) return 0;
  return keep_slots(layout, first.name, max_idle, [&](const std::string& name) {
    const auto used = std::chrono::floor<std::chrono::seconds>(os::now() - first.job_start);
    // Only the first worker looks for the job's GPUs.
    return Strings{"onward",
                   "slot",
                   layout.root(),
                   name,
                   std::to_string(used.count()),
                   std::to_string(first.limit.count()),
                   first.name,
                   std::to_string(name == first.name ? first.gpus : 0)};
  });
}

int run_as_slot(const RunLayout& layout, const PilotArguments& pilot, const std::string& first) {
  // A slot may be idle for as long as another is busy, and only its job knows that.
  constexpr Duration kLongerThanAnyJob = std::chrono::years(100);
  if (!os::disk().size(layout.orders(pilot.name))) return 0;
  return serve_job(layout, pilot, first, kLongerThanAnyJob, os::WakeupSocket(os::take_standard_input()));
}

int run_as_follower(const RunLayout& layout, const AttemptFiles& files) {
  const SlurmAllocation job = own_job();
  const auto index =
      static_cast<uint32_t>(parse_integer(os::variable("SLURM_PROCID").value_or("")).value_or(0) + 1);
  follow_attempt(
      layout, files,
      {index,
       job.node,
       {JobEndReason::ended_by_slurm, "", fmt::format("Slurm job {} was sent a signal to end", job.id)}});
  return 0;
}

}  // namespace onward
