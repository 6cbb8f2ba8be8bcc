#include "coordinator/life.h"

#include <csignal>

#include "os/clock.h"
#include "os/processes.h"

namespace onward {

Life::Life(RunFolder& run, JobSource& jobs, Policy policy, std::string accelerator_model,
           Coordinator::Listener listener)
    : signals_({SIGINT, SIGTERM, SIGCHLD}),
      journal_(run.files(), run.layout(), run.journal_end(), os::this_process()),
      backend_(run.layout(), std::move(accelerator_model)),
      scheduler_(run.ledger(), jobs, std::move(policy)),
      coordinator_(run, journal_, backend_, scheduler_, std::move(listener)) {
  os::survive_failed_writes();
}

void Life::heed_signals_and_deadline() {
  while (const auto signal = signals_.take()) {
    if (*signal == SIGCHLD) continue;
    // Any Ctrl-C while trials are already being stopped means that the user is done waiting.
    const bool force = *signal == SIGINT && scheduler_.halt() == Halt::stop;
    if (*signal == SIGINT) stop_cause_ = force ? StopCause::second_ctrl_c : StopCause::ctrl_c;
    if (stop_cause_ == StopCause::none) stop_cause_ = StopCause::terminated;
    scheduler_.stop(force);
  }
  if (os::now() < deadline_) return;
  deadline_ = kNever;
  if (stop_cause_ == StopCause::none) stop_cause_ = StopCause::deadline;
  scheduler_.stop(false);
}

void Life::run_until(const std::function<bool()>& is_done) {
  while (true) {
    heed_signals_and_deadline();
    coordinator_.step(os::now());
    if (is_done()) return;
    const Instant next = os::now() + (scheduler_.is_reading_ahead() ? Duration() : Coordinator::kTick);
    backend_.wait_until(std::min(next, deadline_), signals_.fd());
  }
}

}  // namespace onward
