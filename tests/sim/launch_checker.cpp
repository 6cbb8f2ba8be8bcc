#include "launch_checker.h"

#include "invariant.h"

namespace onward::sim {

uint64_t LaunchChecker::on_launch(const RunOrder& order, const std::string& worker) {
  for (const Launch& earlier : launches_) {
    if (earlier.trial != order.trial.id || earlier.attempt != order.attempt) continue;
    check(earlier.worker != worker, "two launches of {} share their files", to_string(order.trial.id));
  }
  launches_.push_back({order.trial.id, order.attempt, worker, order.ticket});
  return launches_.size();
}

void LaunchChecker::exempt_all_workers() {
  for (const Launch& launch : launches_) exempt_workers_.insert(launch.worker);
}

void LaunchChecker::check_against(const State& state, const std::set<Ticket>& tickets) const {
  std::map<std::tuple<TrialId, uint32_t, std::string>, uint64_t> launch_ids;  // of the journal's attempts
  for (const Trial& trial : state.trials()) {
    const std::string id = to_string(trial.def.id);
    for (const Attempt& attempt : trial.attempts) {
      const auto key = std::tuple(attempt.filed_trial, attempt.filed_number, state.worker_of(attempt).worker);
      const uint64_t launch_id = launch_ids[key] = attempt.result.max_rss_bytes;
      check(launch_id == 0 || launches_[launch_id - 1].key() == key,
            "{} was given the outcome of another launch", id);
      check(attempt.status != Status::ok || launch_id != 0, "{} is ok, but never ran", id);
    }
  }
  for (const Launch& launch : launches_) {
    const std::string id = to_string(launch.trial);
    check(tickets.contains(launch.ticket) || exempt_epochs_.contains(launch.ticket / kTicketsPerEpoch),
          "{} was launched on an order that the journal forgot", id);
    if (is_exempt(launch.worker) || !tickets.contains(launch.ticket)) continue;
    const auto found = launch_ids.find(launch.key());
    check(found != launch_ids.end(), "a launch of {} on {} left no trace", id, launch.worker);
    check(!launch.is_reported || found->second != 0, "the outcome of {} on {} was reported, and lost", id,
          launch.worker);
  }
}

}  // namespace onward::sim
