#include "worker/worker_main.h"

#include "os/clock.h"
#include "os/limits.h"
#include "os/processes.h"
#include "os/terminal.h"
#include "worker/pod_pilot.h"
#include "worker/preload_executor.h"
#include "worker/slurm_pilot.h"
#include "worker/srun_launcher.h"
#include "worker/worker_loop.h"

namespace onward {
namespace {

int run_as_local_worker(const RunLayout& layout, const std::string& name) {
  os::WakeupSocket wakeup(os::take_standard_input());
  Worker worker(os::disk(), layout, name);
  CoordinatorLink link(worker, CoordinatorLink::Role::local, std::move(wakeup));
  PreloadExecutor executor(layout, link);
  SrunLauncher followers(layout);
  AttemptRunner runner(layout, name, link, executor, &followers);
  return run_attempts(
      link, runner, [&](Task& task) { return EndedReport{.result = runner.run(task)}; },
      ReservationLock::of_local_worker());
}

}  // namespace

std::optional<int> try_run_as_worker(const Strings& arguments) {
  const auto is = [&](std::string_view role, size_t count) {
    return arguments.size() == count && arguments[0] == role;
  };
  const bool is_keeper = arguments.size() > 3 && arguments[0] == kKeeperRole;
  const bool is_in_job = is("pilot", 7) || is("slots", 7) || is("slot", 7) || is("pod", 7);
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
    const std::chrono::seconds max_idle(number(5));
    const auto gpus = static_cast<uint32_t>(number(6));
    if (is("pod", 7)) {
      return run_as_pod(layout,
                        {arguments[2], arguments[3], static_cast<uint32_t>(number(4)), max_idle, gpus});
    }
    const PilotArguments pilot{arguments[2], os::now() - std::chrono::seconds(number(3)),
                               std::chrono::seconds(number(4)), gpus};
    if (is("slot", 7)) return run_as_slot(layout, pilot, arguments[5]);
    return is("slots", 7) ? run_as_shared_job(layout, pilot, max_idle)
                          : run_as_pilot(layout, pilot, max_idle);
  } catch (const std::exception& error) {
    os::write_err(fmt::format("error: {}\n", os::describe_exception(error)));
    return static_cast<int>(ExitCode::cannot_go_on);
  }
}

}  // namespace onward
