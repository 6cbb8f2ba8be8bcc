#include "worker/worker_main.h"

#include "diagnosis/outcome.h"
#include "hardware/inventory.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/processes.h"
#include "os/terminal.h"
#include "slurm/allocation.h"
#include "slurm/job_ending.h"
#include "worker/attempt.h"
#include "worker/exit_analysis.h"
#include "worker/marker.h"
#include "worker/preload_executor.h"
#include "worker/reservation_lock.h"
#include "worker/slot_keeper.h"

namespace onward {
namespace {

using RunTask = std::function<EndedReport(Task&)>;

int run_attempts(CoordinatorLink& link, AttemptRunner& runner, const RunTask& run,
                 const ReservationLock& lock = {}) {
  // The GPUs of a worker that stays idle may be given to another, so a reused process must free them.
  constexpr Duration kMaxIdleWithGpus = std::chrono::seconds(2);
  Worker& worker = link.worker();
  Instant idle_since = os::now();
  try {
    for (link.handle_input(); !worker.is_done();) {
      if (auto task = worker.begin(os::time_of_day(), os::now())) {
        EndedReport ended = run(*task);
        worker.end(std::move(ended.result), ended.blame_score);
        link.notify();
        idle_since = os::now();
      } else if (!worker.is_done()) {
        link.wait_until(runner.holds_gpus() ? idle_since + kMaxIdleWithGpus : kNever);
        link.handle_input();
        if (runner.holds_gpus() && os::now() >= idle_since + kMaxIdleWithGpus) runner.end_reused_process();
        if (os::now() >= idle_since + kMaxIdleWithGpus && lock.is_held_for_suspended_run()) worker.leave();
      }
    }
    runner.end_reused_process();
    runner.end_service();
    return 0;
  } catch (const std::exception& error) {
    runner.abandon();
    worker.give_up(os::describe_exception(error), os::time_of_day());
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

int run_as_local_worker(const RunLayout& layout, const std::string& name) {
  os::WakeupSocket wakeup(os::take_standard_input());
  Worker worker(os::disk(), layout, name);
  CoordinatorLink link(worker, CoordinatorLink::Role::local, std::move(wakeup));
  PreloadExecutor executor(layout, link);
  AttemptRunner runner(layout, name, link, executor);
  return run_attempts(
      link, runner, [&](Task& task) { return EndedReport{.result = runner.run(task)}; },
      ReservationLock::of_local_worker());
}

SlurmAllocation own_job() {
  const auto job = SlurmAllocation::current();
  if (!job) throw cannot_go_on("this command runs only inside a Slurm job.");
  return *job;
}

// Returns whether this process may act as the worker `name`. Slurm can requeue a job while its first copy is
// still writing, and only the copy that creates the claim file may run.
bool claim(const RunLayout& layout, const std::string& name) {
  if (!os::disk().size(layout.orders(name))) return false;
  const ProcessId self = os::this_process();
  const std::string draft = fmt::format("{}.{}.{}", layout.claim(name), self.boot, marker_of(self));
  os::disk().overwrite(draft, "");
  return os::disk().publish(draft, layout.claim(name));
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

// What the batch script tells a pilot.
struct PilotArguments {
  std::string name;
  Instant job_start;
  std::chrono::seconds limit;  // 0 for the job's own
  uint32_t gpus = 0;
};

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
  WorkerLocation location{os::this_process(), "", job.id, job.node,
                          gpus_of_job(inventory.capacity, pilot.gpus)};
  location.accelerator_model =
      location.gpus.empty() ? inventory.capacity.cpu_model : models_of(location.gpus);
  if (socket && !time_limit.has_joined) location.capacity = capacity_to_share(job, inventory.capacity);
  if (os::now() >= time_limit.stop_deadline() && !time_limit.has_joined) {
    throw cannot_go_on("the job's time was up before it could start a trial.");
  }

  Worker worker(os::disk(), layout, pilot.name);
  CoordinatorLink link(worker, socket ? CoordinatorLink::Role::slot : CoordinatorLink::Role::pilot,
                       socket ? std::move(*socket) : os::WakeupSocket());
  link.set_job_clock(clock);
  PreloadExecutor executor(layout, link);
  AttemptRunner runner(layout, pilot.name, link, executor);
  worker.arrive(std::move(location), time_limit, os::now());
  return run_attempts(link, runner, [&](Task& task) {
    EndedReport ended{.result = runner.run(task)};
    explain_interruption(job, layout.job_log(first), worker.is_preempted(), ended.result);
    // Another node of this job may be bad, and only a new job can get different nodes.
    if (ended.result.cause == Cause::scheduler) worker.leave();
    return ended;
  });
}

int run_as_pilot(const RunLayout& layout, const PilotArguments& pilot, Duration max_idle) {
  own_job();
  return claim(layout, pilot.name) ? serve_job(layout, pilot, pilot.name, max_idle, std::nullopt) : 0;
}

int run_as_shared_job(const RunLayout& layout, const PilotArguments& first, Duration max_idle) {
  own_job();
  if (!claim(layout, first.name)) return 0;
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
  const auto node =
      static_cast<uint32_t>(parse_integer(os::variable("SLURM_PROCID").value_or("")).value_or(0) + 1);
  Worker worker(os::disk(), layout, files.orders_file(), files.reports_file(node));
  CoordinatorLink link(worker, CoordinatorLink::Role::follower);
  PreloadExecutor executor(layout, link);
  AttemptRunner runner(layout, "", link, executor);
  link.handle_input();
  auto task = worker.begin(os::time_of_day(), os::now());
  if (!task) return 0;
  Allocation& allocation = task->order.allocation;
  allocation.cpus.clear();
  if (!allocation.gpus.empty()) {
    allocation.gpus = gpus_of_job(read_inventory(true).capacity, allocation.gpus.size());
  }
  EndedReport ended = runner.run_on_follower(*task, files, node);
  ended.result.node = job.node;
  // When a preemption's grace time begins, Slurm signals this step and not the first node. However the ranks
  // have ended, neither they nor this node are to blame.
  if (link.was_signalled()) {
    blame_job(
        {JobEndReason::ended_by_slurm, "", fmt::format("Slurm job {} was sent a signal to end", job.id)},
        ended.result);
    ended.result.node = std::string();
    ended.blame_score = kMaxBlameScore + 2;
  }
  worker.end(std::move(ended.result), ended.blame_score);
  return 0;
}

}  // namespace

std::optional<int> try_run_as_worker(const Strings& arguments) {
  const auto is = [&](std::string_view role, size_t count) {
    return arguments.size() == count && arguments[0] == role;
  };
  const bool is_keeper = arguments.size() > 3 && arguments[0] == kKeeperRole;
  const bool is_in_job = is("pilot", 7) || is("slots", 7) || is("slot", 7);
  if (!is("worker", 3) && !is_in_job && !is("follow", 3) && !is_keeper) return std::nullopt;
  os::set_process_name("onward");
  // A keeper inherits only its worker's ReservationLock, which its service must hold too.
  if (!is_keeper) os::close_inherited_files();
  os::reset_ignored_signals();
  os::survive_failed_writes();
  os::return_large_blocks_promptly();
  try {
    if (is_keeper) return keep_service(std::span(arguments).subspan(1));
    const RunLayout layout(arguments[1]);
    if (is("worker", 3)) return run_as_local_worker(layout, arguments[2]);
    if (is("follow", 3)) return run_as_follower(layout, AttemptFiles(arguments[2]));
    const auto number = [&](size_t index) { return parse_integer(arguments[index]).value_or(0); };
    const PilotArguments pilot{arguments[2], os::now() - std::chrono::seconds(number(3)),
                               std::chrono::seconds(number(4)), static_cast<uint32_t>(number(6))};
    if (is("slot", 7)) return run_as_slot(layout, pilot, arguments[5]);
    const std::chrono::seconds max_idle(number(5));
    return is("slots", 7) ? run_as_shared_job(layout, pilot, max_idle)
                          : run_as_pilot(layout, pilot, max_idle);
  } catch (const std::exception& error) {
    os::write_err(fmt::format("error: {}\n", os::describe_exception(error)));
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

}  // namespace onward
