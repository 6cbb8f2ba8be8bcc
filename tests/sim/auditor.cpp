#include "auditor.h"

#include "diagnosis/outcome.h"

namespace onward::sim {
namespace {

size_t ended_attempts(const Trial& trial) { return trial.attempts.size() - (trial.is_assigned() ? 1 : 0); }

}  // namespace

uint64_t Auditor::note_launch(const RunOrder& order, const std::string& worker) {
  for (const Launch& earlier : launches_) {
    promise(earlier.trial != order.trial.id || earlier.attempt != order.attempt || earlier.worker != worker,
            "two launches of {} share their files", to_string(order.trial.id));
  }
  launches_.push_back({order.trial.id, order.attempt, order.ticket, worker});
  return launches_.size();
}

void Auditor::note_outcome(uint64_t launch, const AttemptResult& result) {
  launches_[launch - 1].outcome = result;
}

void Auditor::excuse_all() {
  for (const Launch& launch : launches_) excused_.insert(launch.worker);
}

void Auditor::note_durable(const State& state) {
  check_remembered(state);
  for (const Trial& trial : state.trials())
    durable_[trial.def.id] = {ended_attempts(trial), is_finished(trial.status)};
}

void Auditor::check_remembered(const State& state) const {
  for (const auto& [id, durable] : durable_) {
    const Trial* trial = state.find(id);
    promise(trial && ended_attempts(*trial) >= durable.ended, "what was synced of {} is forgotten",
            to_string(id));
    promise(!durable.is_finished || (is_finished(trial->status) && trial->attempts.size() == durable.ended),
            "{} was finished, and runs again", to_string(id));
  }
}

void Auditor::check_attempt(const State& state, const Trial& trial, const Attempt& attempt) const {
  const std::string id = to_string(trial.def.id);
  const std::string& worker = state.worker_of(attempt).worker;
  if (const uint64_t signature = attempt.result.max_rss_bytes) {
    const Launch& launch = launches_[signature - 1];
    promise(launch.trial == trial.def.id && launch.attempt == attempt.filed_number && launch.worker == worker,
            "{} was given the outcome of another launch", id);
  }
  promise(attempt.status != Status::ok || attempt.result.max_rss_bytes != 0, "{} is ok, but never ran", id);
  promise(attempt.status != Status::paused || attempt.has_advanced(), "{} was paused with no new checkpoint",
          id);
  promise(attempt.damage.empty(), "a committed checkpoint of {} was lost: {}", id,
          join(*attempt.damage, "; "));
}

void Auditor::check_end(const State& state, const Selection& selection,
                        const std::set<Ticket>& tickets) const {
  check_remembered(state);
  selection.walk(TrialCursor::Order::spec, [&](const PlannedTrial& planned) {
    const std::string id = to_string(planned.id);
    const Trial* trial = state.find(planned.id);
    promise(trial && is_finished(trial->status), "{} never finished", id);
    for (const Attempt& attempt : trial->attempts) check_attempt(state, *trial, attempt);
    const Scenario& scenario = *planned.cell->scenario;
    promise(trial->checkpoints.size() <= scenario.keep + scenario.keep_best, "{} has kept {} checkpoints", id,
            trial->checkpoints.size());
    const auto count = [&](Status status) {
      return std::ranges::count(trial->attempts, status, &Attempt::status);
    };
    const std::string fate = planned.cell->lookup("fate").spelling();
    const bool is_right =
        fate == "oom"     ? trial->status == Status::oom && count(Status::oom) == 2
        : fate == "fails" ? trial->status == Status::failed && count(Status::failed) == 2
                          : count(Status::ok) + count(Status::stopped) == 1 && !is_bad_ending(trial->status);
    // A job that was frozen, or could not save, for all its time looks like one that is too short.
    const bool has_spent_budget =
        trial->attempts.size() >= kMaxLosses || trial->retry_counts().cuts >= kMaxCuts ||
        (trial->attempts.back().result.had_whole_job &&
         (excused_.contains(state.workers()[trial->attempts.back().worker].added.worker) ||
          !trial->attempts.back().result.note.empty()));
    promise(is_right || has_spent_budget, "{} ended as {}: {}", id, name_of(trial->status),
            trial->evidence());
    return true;
  });

  for (const Launch& launch : launches_) {
    promise(tickets.contains(launch.ticket) || excused_epochs_.contains(launch.ticket / kTicketsPerEpoch),
            "{} was launched on an order that the journal forgot", to_string(launch.trial));
    if (excused_.contains(launch.worker) || !tickets.contains(launch.ticket)) continue;
    const Trial& trial = *state.find(launch.trial);
    const auto attempt = std::ranges::find_if(trial.attempts, [&](const Attempt& candidate) {
      return candidate.filed_number == launch.attempt &&
             state.workers()[candidate.worker].added.worker == launch.worker;
    });
    promise(attempt != trial.attempts.end(), "a launch of {} on {} left no trace", to_string(launch.trial),
            launch.worker);
    promise(!launch.outcome || attempt->result.max_rss_bytes != 0,
            "the outcome of {} on {} was reported, and lost", to_string(launch.trial), launch.worker);
  }
}

}  // namespace onward::sim
