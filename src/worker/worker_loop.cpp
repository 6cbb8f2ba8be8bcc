#include "worker/worker_loop.h"

#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/processes.h"
#include "worker/exit_analysis.h"
#include "worker/marker.h"
#include "worker/preload_executor.h"

namespace onward {

int run_attempts(CoordinatorLink& link, AttemptRunner& runner, const RunTask& run,
                 const ReservationLock& lock) {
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

bool claim(const std::string& path) {
  const ProcessId self = os::this_process();
  const std::string draft = fmt::format("{}.{}.{}", path, self.boot, marker_of(self));
  os::disk().overwrite(draft, "");
  return os::disk().publish(draft, path);
}

WorkerLocation pilot_location(const std::string& job, const std::string& node, const Inventory& inventory,
                              uint32_t gpus) {
  WorkerLocation location{os::this_process(), "", job, node, gpus_of_job(inventory, gpus)};
  location.accelerator_model =
      location.gpus.empty() ? inventory.capacity.cpu_model : models_of(location.gpus);
  return location;
}

bool follow_attempt(const RunLayout& layout, const AttemptFiles& files, const Follower& follower) {
  Worker worker(os::disk(), layout, files.orders_file(), files.reports_file(follower.index));
  CoordinatorLink link(worker, CoordinatorLink::Role::follower);
  PreloadExecutor executor(layout, link);
  AttemptRunner runner(layout, "", link, executor, nullptr);
  link.handle_input();
  auto task = worker.begin(os::time_of_day(), os::now());
  if (!task) return !link.was_signalled();
  Allocation& allocation = task->order.allocation;
  allocation.cpus.clear();
  if (!allocation.gpus.empty()) {
    allocation.gpus = gpus_of_job(read_inventory(true), allocation.gpus.size());
  }
  EndedReport ended = runner.run_on_follower(*task, files, follower.index);
  ended.result.node = follower.node;
  // A cluster may signal this node and not the first. However the ranks have ended, neither they nor this
  // node are to blame.
  if (link.was_signalled()) {
    blame_job(follower.ending_on_signal, ended.result);
    ended.result.node = std::string();
    ended.blame_score = kMaxBlameScore + 2;
  }
  worker.end(std::move(ended.result), ended.blame_score);
  return !link.was_signalled() && !runner.has_had_oom_kill();
}

}  // namespace onward
