#include "worker/coordinator_link.h"

#include <algorithm>
#include <csignal>

#include "os/clock.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

constexpr Duration kPollAfterHangUp = milliseconds(100);
constexpr Duration kSoonestPoll = milliseconds(2);
constexpr Duration kLatestPoll = milliseconds(250);
constexpr Duration kRoutineNotifyInterval = milliseconds(25);

}  // namespace

CoordinatorLink::CoordinatorLink(Worker& worker, Role role, os::WakeupSocket wakeup)
    : worker_(worker),
      role_(role),
      wakeup_(std::move(wakeup)),
      signals_({SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGCONT}),
      last_news_(os::now()) {}

void CoordinatorLink::take_signals(Instant now) {
  while (const auto signal = signals_.take()) {
    if (signal == SIGCONT) {
      forewarned_until_ = now + std::chrono::seconds(1);
      next_check_ = now;
    }
    if (signal == SIGCONT && due_ != Instant() && now - due_ > std::chrono::seconds(1)) {
      worker_.note_suspension(now - due_);
    }
    if (signal == SIGCONT || role_ == Role::follower) continue;
    worker_.interrupt({KillReason::shutdown});
    worker_.leave();
  }
}

// Only when the lease is about to matter, so that a job asks Slurm little more than twice.
void CoordinatorLink::check_clock(Instant now) {
  if (!clock_ || now < worker_.next_call() || now < next_check_) return;
  worker_.shift_time_limit(clock_->take_shift());
  next_check_ = now + std::chrono::seconds(10);
}

// Each poll is a request to a file server, so they thin out as news gets old.
Duration CoordinatorLink::until_next_look(Instant now) const {
  if (role_ == Role::local) return wakeup_.connected() ? Worker::kHeartbeat : kPollAfterHangUp;
  return std::clamp((now - last_news_) / 10, kSoonestPoll, kLatestPoll);
}

void CoordinatorLink::handle_input() {
  const Instant now = os::now();
  const bool is_due = now >= due_;
  try {
    take_signals(now);
    check_clock(now);
    if ((wakeup_.answer() || is_due) && worker_.read_orders()) last_news_ = now;
    if (role_ == Role::local && !wakeup_.connected()) worker_.leave();
    worker_.keep_time(now);
  } catch (const Error&) {
    // A disk that fails us is no reason to end a trial, and may be back by the time it ends.
    if (!worker_.has_attempt()) throw;
  }
  if (worker_.take_urgent_news()) {
    wakeup_.notify();
    last_news_ = now;
  }
  due_ = std::min(is_due ? kNever : due_, now + until_next_look(now));
}

void CoordinatorLink::wait_until(Instant deadline) { os::Poller(fds()).wait_until(std::min(deadline, due_)); }

void CoordinatorLink::notify() {
  const Instant now = os::now();
  if (!worker_.take_urgent_news() && now - last_notified_ < kRoutineNotifyInterval) return;
  last_notified_ = last_news_ = now;
  due_ = std::min(due_, now + until_next_look(now));
  wakeup_.notify();
}

}  // namespace onward
