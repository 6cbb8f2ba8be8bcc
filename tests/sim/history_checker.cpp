#include "history_checker.h"

#include <algorithm>

#include "invariant.h"
#include "simulated_trial.h"
#include "spec_file.h"

namespace onward::sim {

void HistoryChecker::take(const Event& event) {
  std::visit([this](const auto& specific) { on(specific); }, event);
  state_.apply(event);
}

const Spec& HistoryChecker::last_spec() {
  attach_points(spec_, state_);
  return spec_;
}

bool HistoryChecker::is_better(double value, double than) const {
  return scenario_of(spec_).analysis.objective.value_or(Objective()).goal == Goal::max ? value > than
                                                                                       : value < than;
}

void HistoryChecker::on(const SpecRecorded& event) { spec_ = load_spec(event.source); }

// A crash can come between a score and the verdict on it.
void HistoryChecker::on(const RunStarted& /*event*/) {
  must_stop_.clear();
  failed_services_.clear();
}

void HistoryChecker::on(const RunEnded& /*event*/) const {
  check(must_stop_.empty(), "ASHA let a trial run on that was the worst at its rung");
}

void HistoryChecker::on(const Assigned& event) const {
  const Scenario& scenario = scenario_of(spec_);
  const std::string id = to_string(event.trial.id);
  check(event.budget.steps == scenario.steps && event.budget.latest_to_keep() == scenario.keep,
        "{} was assigned with the budget of another spec", id);
  check(find_field(unpack_params(event.trial.params), kConstant)->canonical() ==
            find_field(scenario.grid.constants, kConstant)->canonical(),
        "{} was assigned with the constants of another spec", id);
  if (event.allocation.service != 0) check_service(event);
  check_slots(event);
}

// The trials and the services of one job must keep to its slots, and off each other's CPUs.
void HistoryChecker::check_slots(const Assigned& event) const {
  const std::optional<Pilot>& pilot = state_.workers()[state_.live_workers().at(event.worker)].added.pilot;
  if (!pilot) return;
  const std::string id = to_string(event.trial.id);
  uint32_t used = 1;
  for (const auto& [name, index] : state_.live_workers()) {
    const WorkerState& other = state_.workers()[index];
    if (name == event.worker || other.added.as_pilot().token != pilot->token) continue;
    if (other.open.empty() && other.service_allocation.service == 0) continue;
    const Allocation& held = other.open.empty()
                                 ? other.service_allocation
                                 : state_.find(other.open.front().trial)->attempts.back().allocation();
    check(pilot->shape.slots.whole_node || ++used <= pilot->shape.slots.count,
          "{} went to a job with no free slot", id);
    check(held.alone != Isolation::on_host && event.allocation.alone != Isolation::on_host,
          "{} shares a job with {}, though one of them must run alone", id, name);
    check(std::ranges::find_first_of(held.cpus, event.allocation.cpus) == held.cpus.end(),
          "{} was given a CPU that {} holds", id, name);
  }
}

// Returns whether this worker, or another in its job, takes no more trials.
bool HistoryChecker::is_job_closing(const WorkerState& worker) const {
  if (!worker.added.pilot) return worker.leaving;
  return std::ranges::any_of(state_.workers(), [&](const WorkerState& any) {
    return (any.leaving || any.gone) && any.added.as_pilot().token == worker.added.as_pilot().token;
  });
}

// One coordinator's workers must not run a service twice, nor try one again that is known to fail.
void HistoryChecker::check_service(const Assigned& event) const {
  const std::string id = to_string(event.trial.id);
  const uint64_t service = event.allocation.service;
  // An adopted pilot may have kept it running.
  const WorkerState& chosen = state_.workers()[state_.live_workers().at(event.worker)];
  const bool starts = chosen.service_allocation.service != service;
  for (const auto& [name, index] : state_.live_workers()) {
    const WorkerState& worker = state_.workers()[index];
    if (is_job_closing(worker) || worker.last_ticket / kTicketsPerEpoch != event.ticket / kTicketsPerEpoch) {
      continue;
    }
    const uint64_t own = worker.open.empty()
                             ? worker.service_allocation.service
                             : state_.find(worker.open.front().trial)->attempts.back().allocation().service;
    check(own != service || name == event.worker || !starts, "{} starts a service that {} runs already", id,
          name);
    check(own == 0 || own == service || name != event.worker || worker.added.pilot,
          "{} went to a local worker that still has another service", id);
  }
  check(!failed_services_.contains(service) || event.retries.oom == 0, "{} tries a service that has failed",
        id);
}

void HistoryChecker::on(const RepeatAdded& event) const {
  const Precision precision = scenario_of(spec_).precision.value_or(Precision());
  const std::string id = to_string(event.trial.id);
  check(event.trial.repeat < precision.max_repeats, "{} is a repeat too many", id);
  check(event.margin == 0 || event.margin > precision.share, "{} was added to a cell that was precise", id);
  const Cell cell = make_cell(scenario_of(spec_), unpack_params(event.trial.params));
  check(is_finished(state_.find(cell.trial(event.trial.repeat - 1))->status), "{} was added too early", id);
}

void HistoryChecker::check_may_reopen(TrialId id) const {
  check(!state_.find(id)->is_done() || plans_.may_reopen(state_.starts().back().record.at, id),
        "{} was finished, and runs again unasked", to_string(id));
}

void HistoryChecker::on(const Discarded& event) const {
  const Trial& trial = *state_.find(event.trial);
  const std::string id = to_string(event.trial);
  check(event.damaged.empty(), "a committed checkpoint of {} was lost: {}", id, event.damaged);
  const auto discarded = std::ranges::find(trial.checkpoints, event.path, &CommittedCheckpoint::path);
  check(trial.checkpoints.end() - discarded > trial.attempts.back().budget.latest_to_keep(),
        "one of the latest checkpoints of {} was discarded", id);
  // A member of a population gives up even its best when it takes a donor's checkpoint.
  if (scenario_of(spec_).pbt) return;
  const auto as_good = std::ranges::count_if(trial.checkpoints, [&](const CheckpointPtr& other) {
    return other != *discarded &&
           !is_better(simulated_score(0, (*discarded)->step), simulated_score(0, other->step));
  });
  check(as_good >= scenario_of(spec_).keep_best, "one of the best checkpoints of {} was discarded", id);
}

void HistoryChecker::on(const Suggested& event) const {
  const std::span<const Suggested> points = state_.suggestions(event.study);
  if (event.index >= points.size()) return;
  const Suggested& old = points[event.index];
  check(old.space != event.space, "point {} of a search changed, although its space did not", event.index);
  const Trial* trial = state_.find(make_cell(scenario_of(spec_), unpack_params(old.drawn)).trial(0));
  check(!trial || trial->attempts.empty(), "point {} of a search changed after it had run", event.index);
}

void HistoryChecker::on(const Marked& event) {
  if (!scenario_of(spec_).asha) return;
  std::vector<double>& rung = rungs_[event.mark.step];
  // After an edit or a --redo, or at a later rung, some of the earlier scores may no longer count.
  const bool all_count = state_.specs().size() == 1 && event.mark.step == rungs_.begin()->first &&
                         std::ranges::none_of(state_.trials(), &Trial::superseded);
  const auto beats_it = [&](double other) { return is_better(other, event.mark.value); };
  if (all_count && !rung.empty() && std::ranges::all_of(rung, beats_it)) must_stop_.insert(event.trial);
  rung.push_back(event.mark.value);
}

// A trial that is lost or cancelled before its score is read gets no verdict.
void HistoryChecker::on(const Ended& event) {
  const Attempt& attempt = state_.find(event.trial)->attempts.back();
  if (event.trial_status == Status::oom && !event.result.failed_service.empty()) {
    failed_services_.insert(attempt.allocation().service);
  }
  if (!event.result.wall || event.trial_status == Status::cancelled || state_.find(event.trial)->cancelling) {
    must_stop_.erase(event.trial);
  }
}

void HistoryChecker::check_stop(TrialId id, int64_t rung) {
  if (rung == 0) return;
  must_stop_.erase(id);
  const std::vector<StepScore>& marks = *state_.find(id)->attempts.back().marks;
  const auto own = std::ranges::find(marks, rung, &StepScore::step);
  check(own != marks.end() &&
            std::ranges::any_of(rungs_[rung], [&](double other) { return is_better(other, own->value); }),
        "ASHA stopped {} at step {}, where no trial was better", to_string(id), rung);
}

void HistoryChecker::on(const Exploited& event) const {
  const std::string id = to_string(event.trial);
  const CommittedCheckpoint& own = *state_.find(event.trial)->checkpoints.back();
  const CommittedCheckpoint& taken = *state_.find(event.donor.value_or(event.trial))->checkpoints.back();
  const auto own_score = state_.score_at(own);
  const auto taken_score = state_.score_at(taken);
  check(taken.path == event.path && own_score && taken_score && is_better(*taken_score, *own_score),
        "PBT gave {} a checkpoint that is no better than its own", id);
  // This is why PBT always finishes.
  check(last_ranking_.trial == event.trial && taken.step > last_ranking_.since,
        "PBT set {} back to before its previous ranking", id);
}

}  // namespace onward::sim
