#include "scheduler/selected_jobs.h"

#include <algorithm>

namespace onward {

SelectedJobs::SelectedJobs(const Selection& selection, EventRecorder& recorder)
    : selection_(selection),
      recorder_(recorder),
      cursor_(selection.scenarios, selection.shard, TrialCursor::Order::launch),
      skips_(selection.scenarios, selection.capacity, recorder.state()) {
  for (Study& study : selection.open_studies(recorder.state())) studies_.push_back(std::move(study));
}

std::optional<PlannedTrial> SelectedJobs::draw() {
  if (repeats_left_ == 0) {
    Study study = std::move(studies_.front());
    studies_.pop_front();
    const Scenario& scenario = study.scenario();
    const auto given = study.draw_next(recorder_);
    if (study.undrawn(recorder_.state()) > 0) studies_.push_back(std::move(study));
    if (!given) return std::nullopt;
    drawn_ = make_cell(scenario, *given);
    repeats_left_ = scenario.repeat;
  }
  const uint32_t repeat = drawn_.scenario->repeat - repeats_left_--;
  return PlannedTrial{&drawn_, repeat, drawn_.trial(repeat)};
}

std::optional<TrialId> SelectedJobs::advance() {
  const auto trial = cursor_.at_end() ? draw() : cursor_.advance();
  if (!trial || (selection_.filter && !selection_.filter(*trial))) return std::nullopt;
  found_ = *trial;
  return found_.id;
}

Job SelectedJobs::job() const {
  const Scenario* scenario = found_.cell->scenario;
  const auto index = std::ranges::find(selection_.scenarios, scenario) - selection_.scenarios.begin();
  Job job{define_trial(found_), static_cast<uint32_t>(index), scenario->retries,
          scenario->resources.needs_of(found_.cell->params)};
  job.trial.repeat = selection_.acting_repeat.value_or(found_.repeat);
  job.runs_alone =
      job.needs.nodes() > 1 || (selection_.undeclared_run_alone && !scenario->resources.is_declared());
  job.may_queue = (selection_.capacity.is_cluster || !scenario->resources.is_declared()) &&
                  scenario->monotonic.empty() && !scenario->launch_spec.checkpoints.expected &&
                  job.needs.ranks == 0 && scenario->launch_spec.score.empty();
  job.budget = {scenario->steps, selection_.stop_step, scenario->keep == kKeepByDefault ? 0 : scenario->keep};
  if (found_.repeat == 0) {
    job.warmup = scenario->warmup;
  } else if (scenario->warmup > 0) {
    job.warmed_by = found_.cell->trial(0);
  }
  return job;
}

void SelectedJobs::update(Job& job) const {
  const Scenario& scenario = *selection_.scenarios[job.launch_spec_id];
  const Trial* trial = recorder_.state().find(job.trial.id);
  if (scenario.pbt) job.progress = trial && !trial->checkpoints.empty() ? trial->checkpoints.back()->step : 0;
  if (!trial || trial->tuning().params.empty()) return;
  job.trial.params = trial->tuning().params;
  job.needs = scenario.resources.needs_of(unpack_params(job.trial.params));
}

bool SelectedJobs::on_trial_finished(const Trial& finished) {
  return finished.status == Status::oom && skips_.on_oom(finished);
}

std::vector<LaunchSpecOrder> SelectedJobs::launch_specs(const std::string& directory) const {
  std::vector<LaunchSpecOrder> launch_specs;
  for (const Scenario* scenario : selection_.scenarios) {
    launch_specs.push_back({static_cast<uint32_t>(launch_specs.size()), directory, scenario->launch_spec});
  }
  return launch_specs;
}

}  // namespace onward
