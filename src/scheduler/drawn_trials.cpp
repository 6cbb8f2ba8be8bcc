#include "scheduler/drawn_trials.h"

#include <algorithm>

#include "tuning/confirm.h"

namespace onward {

DrawnTrials::DrawnTrials(const Selection& selection, EventRecorder& recorder, SlowSamplers slow_samplers)
    : recorder_(recorder), slow_samplers_(slow_samplers) {
  for (Study& study : selection.open_studies(recorder.state())) studies_.push_back(std::move(study));
  for (const Scenario* scenario : selection.scenarios) {
    if (confirm_must_wait(*scenario, recorder.state())) to_confirm_.push_back(scenario);
  }
}

bool DrawnTrials::decides_on(const PlannedTrial& trial) const {
  const Scenario* scenario = trial.cell->scenario;
  return scenario->is_confirming(trial.repeat) && std::ranges::count(to_confirm_, scenario) > 0;
}

bool DrawnTrials::is_working_in_background() const {
  return proposal_.valid() && proposal_.wait_for(Duration()) != std::future_status::ready;
}

bool DrawnTrials::is_ready(bool is_idle) const {
  if (proposal_.valid()) return !is_working_in_background();
  const auto waits = [&](const Study& study) { return study.waits_for_results(recorder_.state()); };
  return is_idle || !chosen_.empty() || !std::ranges::all_of(studies_, waits);
}

std::optional<PlannedTrial> DrawnTrials::advance() {
  if (proposal_.valid()) {
    draw(proposal_.get());
  } else if (chosen_.empty()) {
    studies_.empty() ? confirm_next_scenario() : ask_next_study();
  }
  if (chosen_.empty()) return std::nullopt;
  const PlannedTrial trial = chosen_.front();
  chosen_.pop_front();
  return trial;
}

void DrawnTrials::ask_next_study() {
  const State& state = recorder_.state();
  const auto next =
      std::ranges::find_if(studies_, [&](const Study& study) { return !study.waits_for_results(state); });
  // Nothing is running then, so these wait for trials that this start leaves out.
  if (next == studies_.end()) return studies_.clear();
  studies_.splice(studies_.begin(), studies_, next);
  Study::Proposer proposer = next->next_proposer(state);
  if (!next->is_slow() || slow_samplers_ == SlowSamplers::in_line) return draw(proposer({}));
  std::packaged_task<Study::Proposal(const std::stop_token&)> task(std::move(proposer));
  proposal_ = task.get_future();
  thread_ = std::jthread(std::move(task));
}

void DrawnTrials::draw(const Study::Proposal& proposal) {
  Study& study = studies_.front();
  if (const auto given = study.draw_next(proposal, recorder_)) {
    cells_ = {make_cell(study.scenario(), *given)};
    choose_repeats(0, study.scenario().repeat);
  }
  if (study.undrawn(recorder_.state()) == 0) return studies_.pop_front();
  // Studies that took turns would each start their service again.
  if (!study.scenario().launch_spec.service) studies_.splice(studies_.end(), studies_, studies_.begin());
}

void DrawnTrials::confirm_next_scenario() {
  const Scenario& scenario = *to_confirm_.front();
  to_confirm_.erase(to_confirm_.begin());
  cells_ = choose_finalists(scenario, recorder_);
  choose_repeats(scenario.repeat, scenario.confirm.value_or(Confirm()).repeat);
}

void DrawnTrials::choose_repeats(uint32_t first, uint32_t count) {
  for (uint32_t repeat = first; repeat < first + count; ++repeat) {
    std::vector<const Cell*> round;
    for (const Cell& cell : cells_) round.push_back(&cell);
    shuffle_round(round, repeat);
    for (const Cell* cell : round) chosen_.push_back({cell, repeat, cell->trial(repeat)});
  }
}

}  // namespace onward
