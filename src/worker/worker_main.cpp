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
#include "worker/preload_executor.h"
#include "worker/reservation_lock.h"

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
  const std::string draft = fmt::format("{}.{}.{}", layout.claim(name), self.host, self.pid);
  os::disk().overwrite(draft, "");
  return os::disk().publish(draft, layout.claim(name));
}

void explain_interruption(const SlurmAllocation& job, const std::string& log, AttemptResult& result) {
  if (result.killed == KillReason::time_limit) {
    result.evidence = fmt::format("Slurm job {} neared its time limit", job.id);
  }
  if (result.killed != KillReason::shutdown) return;
  const WorkerEnding ending = explain_job(job.id, "", os::disk().read_all(log).value_or(""));
  blame_job(ending.reason != JobEndReason::none
                ? ending
                : WorkerEnding{.explanation = fmt::format("Slurm job {} was sent a signal to end", job.id)},
            result);
}

int run_as_pilot(const RunLayout& layout, const std::string& name, std::span<const std::string> arguments) {
  const auto number = [&](size_t index) { return parse_integer(arguments[index]).value_or(0); };
  const std::chrono::seconds used(number(0));
  const std::chrono::seconds limit(number(1));
  const auto gpus = static_cast<uint32_t>(number(3));
  const SlurmAllocation job = own_job();
  if (!claim(layout, name)) return 0;

  AllocationClock clock(job);
  TimeLimit time_limit{
      .start = os::now() - used, .end = clock.end(), .max_idle = std::chrono::seconds(number(2))};
  if (limit > Duration()) time_limit.end = std::min(time_limit.end, time_limit.start + limit);
  const Inventory inventory = read_inventory(gpus > 0);
  WorkerLocation location{os::this_process(), "", job.id, job.node, gpus_of_job(inventory.capacity, gpus)};
  location.accelerator_model =
      location.gpus.empty() ? inventory.capacity.cpu_model : models_of(location.gpus);
  if (os::now() >= time_limit.stop_deadline()) {
    throw cannot_go_on("the job's time was up before it could start a trial.");
  }

  Worker worker(os::disk(), layout, name);
  CoordinatorLink link(worker, CoordinatorLink::Role::pilot);
  link.set_job_clock(clock);
  PreloadExecutor executor(layout, link);
  AttemptRunner runner(layout, name, link, executor);
  worker.arrive(std::move(location), time_limit, os::now());
  return run_attempts(link, runner, [&](Task& task) {
    EndedReport ended{.result = runner.run(task)};
    explain_interruption(job, layout.job_log(name), ended.result);
    // Another node of this job may be bad, and only a new job can get different nodes.
    if (ended.result.cause == Cause::scheduler) worker.leave();
    return ended;
  });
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
  worker.end(std::move(ended.result), ended.blame_score);
  return 0;
}

}  // namespace

std::optional<int> try_run_as_worker(const Strings& arguments) {
  const auto is = [&](std::string_view role, size_t count) {
    return arguments.size() == count && arguments[0] == role;
  };
  const bool is_keeper = arguments.size() > 3 && arguments[0] == kKeeperRole;
  if (!is("worker", 3) && !is("pilot", 7) && !is("follow", 3) && !is_keeper) return std::nullopt;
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
    return run_as_pilot(layout, arguments[2], std::span(arguments).subspan(3));
  } catch (const std::exception& error) {
    os::write_err(fmt::format("error: {}\n", os::describe_exception(error)));
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

}  // namespace onward
