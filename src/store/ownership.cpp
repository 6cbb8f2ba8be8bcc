#include "store/ownership.h"

#include <algorithm>

#include "os/clock.h"
#include "store/reboot.h"
#include "store/salvage.h"

namespace onward {
namespace {

constexpr Duration kMinPoll = std::chrono::milliseconds(50);
constexpr Duration kMaxPoll = std::chrono::seconds(1);
constexpr Duration kFewHeartbeats = std::chrono::seconds(3);

// Each poll is several requests to a file server, so polls get rarer the longer the wait.
Liveness watch_for(OwnerWatch& watch, Duration wait_time) {
  const Instant began = os::now();
  const Instant until = began + wait_time;
  Liveness liveness = watch.check(os::now());
  for (; liveness == Liveness::unknown && os::now() < until; liveness = watch.check(os::now())) {
    os::sleep_for(std::clamp((os::now() - began) / 5, kMinPoll, kMaxPoll));
  }
  return liveness;
}

}  // namespace

Liveness OwnerWatch::check(Instant now) {
  if (!run_.journal_end().owner) return Liveness::dead;
  const uint32_t epoch = run_.journal_end().epoch;
  Liveness liveness = liveness_of_owner(run_.files(), run_.layout(), *run_.journal_end().owner);
  if (liveness == Liveness::unknown) {
    if (std::string heartbeat = run_.heartbeat(); heartbeat != heartbeat_) {
      heartbeat_ = std::move(heartbeat);
      last_change_ = now;
      has_changed_ = true;
    }
    if (has_changed_) liveness = Liveness::alive;
    if (now - last_change_ > kHeartbeatTimeout) liveness = Liveness::dead;
  }
  // The journal is read after the check, so that nothing that a dead owner wrote is left unread.
  run_.catch_up();
  if (!run_.journal_end().owner) return Liveness::dead;
  if (run_.journal_end().epoch == epoch) return liveness;
  last_change_ = now;
  return check(now);
}

void check_no_segment_is_missing(RunFolder& run) {
  const uint32_t heartbeat_epoch = last_epoch_in_heartbeat(run.files(), run.layout());
  run.catch_up();
  check_last_segment(run, heartbeat_epoch);
}

void wait_until_free(RunFolder& run, const OnWait& on_wait) {
  OwnerWatch watch(run, os::now());
  Liveness liveness = watch_for(watch, kFewHeartbeats);
  if (liveness == Liveness::unknown) on_wait(*run.journal_end().owner);
  while (liveness == Liveness::unknown) liveness = watch_for(watch, kHeartbeatTimeout);
  if (liveness == Liveness::alive) throw run_in_use(run.layout(), *run.journal_end().owner);
  check_no_segment_is_missing(run);
}

bool has_live_owner(RunFolder& run) {
  OwnerWatch watch(run, os::now());
  return watch_for(watch, kFewHeartbeats) == Liveness::alive;
}

bool is_owner_alive(const RunLayout& layout, const ProcessId& owner) {
  if (const Liveness liveness = liveness_of_owner(os::disk(), layout, owner); liveness != Liveness::unknown) {
    return liveness == Liveness::alive;
  }
  const auto before = os::disk().read_all(layout.heartbeat());
  os::sleep_for(kFewHeartbeats);
  return os::disk().read_all(layout.heartbeat()) != before;
}

}  // namespace onward
