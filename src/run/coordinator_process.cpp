#include "run/coordinator_process.h"

#include <csignal>

#include "os/clock.h"
#include "os/processes.h"

namespace onward {

CoordinatorProcess::CoordinatorProcess(RunFolder& run, JobSource& jobs, SchedulerConfig policy,
                                       Setting setting)
    : run_(run),
      // The last two are for the warning of a Slurm job's end.
      signals_({SIGINT, SIGTERM, SIGCHLD, SIGUSR1, SIGUSR2}),
      journal_(run.files(), run.layout(), run.journal_end(), os::this_process()),
      local_(run.layout(), std::move(setting.accelerator_model)),
      slurm_commands_(setting.script),
      slurm_(run, slurm_commands_, std::move(setting.print_message)),
      scheduler_(run.recorder(), jobs, std::move(policy), journal_.epoch()),
      coordinator_(run, journal_, backends_, scheduler_, std::move(setting.listener)) {
  os::survive_failed_writes();
}

void CoordinatorProcess::heed_signals_and_deadline() {
  while (const auto signal = signals_.take()) {
    if (*signal == SIGCHLD) continue;
    // Any Ctrl-C while trials are already being stopped means that the user is done waiting.
    const bool force = *signal == SIGINT && scheduler_.halt() == HaltReason::stop;
    if (*signal == SIGINT) stop_cause_ = force ? StopCause::second_ctrl_c : StopCause::ctrl_c;
    if (stop_cause_ == StopCause::none) stop_cause_ = StopCause::terminated;
    // Whoever sends SIGTERM will not wait long.
    scheduler_.stop({force, *signal == SIGTERM});
  }
  if (os::now() < deadline_) return;
  deadline_ = kNever;
  if (stop_cause_ == StopCause::none) stop_cause_ = StopCause::deadline;
  scheduler_.stop({});
}

void CoordinatorProcess::run_until(const std::function<bool()>& is_done) {
  while (true) {
    heed_signals_and_deadline();
    coordinator_.step(os::now());
    if (is_done()) return;
    local_.wait_until(std::min(coordinator_.due(os::now()), deadline_), signals_.fd());
  }
}

Strings CoordinatorProcess::close(ExitCode code) {
  Strings left = slurm_.open_jobs();
  if (left.empty()) BatchScript::uninstall(run_.layout());
  coordinator_.close(os::time_of_day(), code);
  return left;
}

std::string describe_jobs_left(const Strings& jobs) {
  return fmt::format(
      "Slurm did not answer, so these jobs may still be queued: {}. They will run no trial, and 'onward "
      "stop' cancels them.",
      join(jobs, ", "));
}

}  // namespace onward
