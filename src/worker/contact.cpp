#include "worker/contact.h"

#include <csignal>

#include "os/clock.h"

namespace onward {
namespace {

constexpr Duration kPollWithoutDoorbell = std::chrono::milliseconds(100);
constexpr Duration kBetweenRoutineRings = std::chrono::milliseconds(25);

}  // namespace

Contact::Contact(Worker& worker, os::Doorbell doorbell)
    : worker_(worker), doorbell_(std::move(doorbell)), signals_({SIGTERM, SIGINT, SIGHUP}) {}

void Contact::attend() {
  const Instant now = os::now();
  const bool is_due = now >= due_;
  try {
    if (signals_.take()) {
      worker_.interrupt({KillReason::shutdown});
      worker_.leave();
    }
    if (doorbell_.answer() || is_due) worker_.read_orders();
    if (!doorbell_.connected()) worker_.leave();
    worker_.beat(now);
  } catch (const Error&) {
    // A disk that fails us is no reason to end a trial, and may be back by the time it ends.
    if (!worker_.has_attempt()) throw;
  }
  if (is_due || !doorbell_.connected()) {
    due_ = now + (doorbell_.connected() ? Worker::kHeartbeat : kPollWithoutDoorbell);
  }
  if (worker_.take_urgent_news()) doorbell_.ring();
}

void Contact::wait_until(Instant deadline) { os::Poller(fds()).wait_until(std::min(deadline, due_)); }

void Contact::ring() {
  const Instant now = os::now();
  if (!worker_.take_urgent_news() && now - last_ring_ < kBetweenRoutineRings) return;
  last_ring_ = now;
  doorbell_.ring();
}

}  // namespace onward
