#include "worker/coordinator_link.h"

#include <algorithm>
#include <csignal>

#include "os/clock.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

constexpr Duration kPollAfterHangUp = milliseconds(100);
constexpr Duration kMinOrderPollInterval = milliseconds(2);
constexpr Duration kMaxOrderPollInterval = milliseconds(250);
constexpr Duration kRoutineNotifyInterval = milliseconds(25);

}  // namespace

CoordinatorLink::CoordinatorLink(Worker& worker, Role role, os::WakeupSocket wakeup)
    : worker_(worker),
      role_(role),
      wakeup_(std::move(wakeup)),
      signals_({SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGCONT}),
      last_activity_(os::now()) {}

void CoordinatorLink::take_signals(Instant now) {
  while (const auto signal = signals_.take()) {
    if (signal == SIGCONT) {
      expects_shutdown_until_ = now + std::chrono::seconds(1);
      next_check_ = now;
    }
    if (signal == SIGCONT && due_ != Instant() && now - due_ > std::chrono::seconds(1)) {
      worker_.add_suspension(now - due_);
    }
    if (signal == SIGCONT) continue;
    was_signalled_ = true;
    // A follower's ranks must run on, so that they can save together with those of the first node.
    if (role_ != Role::follower) worker_.interrupt({KillReason::shutdown});
    worker_.leave();
  }
}

// Slurm is asked only when the time limit is about to matter, so that a job asks about twice in all.
void CoordinatorLink::check_clock(Instant now) {
  if (!clock_ || now < worker_.next_deadline() || now < next_check_) return;
  worker_.shift_time_limit(clock_->take_shift());
  next_check_ = now + std::chrono::seconds(10);
}

// Each poll is a request to a file server, so polls get rarer the longer nothing happens.
Duration CoordinatorLink::until_next_poll(Instant now) const {
  if (role_ == Role::local) return wakeup_.connected() ? Worker::kHeartbeat : kPollAfterHangUp;
  return std::clamp((now - last_activity_) / 10, kMinOrderPollInterval, kMaxOrderPollInterval);
}

void CoordinatorLink::handle_input() {
  const Instant now = os::now();
  const bool is_due = now >= due_;
  try {
    take_signals(now);
    check_clock(now);
    if ((wakeup_.answer() || is_due) && worker_.read_orders()) last_activity_ = now;
    if ((role_ == Role::local || role_ == Role::slot) && !wakeup_.connected()) worker_.leave();
    if (role_ == Role::slot && is_due && worker_.has_attempt()) wakeup_.notify();
    worker_.tick(now);
  } catch (const Error&) {
    // A disk error is no reason to end a trial, and the disk may be back by the time the trial ends.
    if (!worker_.has_attempt()) throw;
  }
  if (worker_.take_has_urgent_report()) {
    wakeup_.notify();
    last_activity_ = now;
  }
  due_ = std::min(is_due ? kNever : due_, now + until_next_poll(now));
}

void CoordinatorLink::wait_until(Instant deadline) { os::Poller(fds()).wait_until(std::min(deadline, due_)); }

void CoordinatorLink::notify() {
  const Instant now = os::now();
  if (!worker_.take_has_urgent_report() && now - last_notified_ < kRoutineNotifyInterval) return;
  last_notified_ = last_activity_ = now;
  due_ = std::min(due_, now + until_next_poll(now));
  wakeup_.notify();
}

}  // namespace onward
