#include "run/coordinator_process.h"

#include <csignal>

#include "os/clock.h"
#include "os/processes.h"
#include "run/backend_registry.h"

namespace onward {

CoordinatorProcess::CoordinatorProcess(RunFolder& run, JobSource& jobs, SchedulerConfig config,
                                       Options options)
    // Slurm can be asked to warn of a job's end with SIGUSR1 or SIGUSR2.
    : signals_({SIGINT, SIGTERM, SIGCHLD, SIGUSR1, SIGUSR2}),
      journal_(run.files(), run.layout(), run.journal_end(), os::this_process()),
      backends_(open_backends(run, options.backend_name, options.backend, options.print_job_message)),
      placer_(options.backend ? options.backend->make_placer(run.state()) : std::make_unique<NoPlacements>()),
      scheduler_(run.recorder(), jobs, *placer_, std::move(config), journal_.epoch()),
      coordinator_(run, journal_, *backends_, scheduler_, std::move(options.listener)),
      next_cache_(os::now() + std::chrono::seconds(1)) {
  os::survive_failed_writes();
}

void CoordinatorProcess::handle_signals_and_deadline() {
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
    handle_signals_and_deadline();
    coordinator_.step(os::now());
    if (is_done()) return;
    if (os::now() >= next_cache_) save_cache();
    sleep_until(std::min(coordinator_.due(os::now()), deadline_));
  }
}

void CoordinatorProcess::save_cache() {
  constexpr uint64_t kQuickToReplay = 5000;
  if (coordinator_.uncached_records() < kQuickToReplay) return;
  const Instant start = os::now();
  coordinator_.save_cache();
  // Saving takes longer as the run grows, so it may take only a fiftieth of the time.
  next_cache_ = start + 50 * (os::now() - start);
}

void CoordinatorProcess::sleep_until(Instant deadline) {
  std::vector<os::WakeupSocket*> wakeups;
  backends_->add_wakeups(wakeups);
  std::vector<int> fds{signals_.fd()};
  for (const os::WakeupSocket* wakeup : wakeups) fds.push_back(wakeup->fd());
  os::Poller poller(fds);
  poller.wait_until(deadline);
  for (size_t i = 0; i < wakeups.size(); ++i) {
    if (poller.ready(i + 1)) wakeups[i]->answer();
  }
}

std::optional<std::string> CoordinatorProcess::close(ExitCode code) {
  std::optional<std::string> left_behind = backends_->close();
  save_cache();
  coordinator_.close(os::time_of_day(), code);
  return left_behind;
}

}  // namespace onward
