#include "scheduler/selected_jobs.h"

#include <algorithm>

namespace onward {

SelectedJobs::SelectedJobs(const Selection& selection, EventRecorder& recorder, SlowSamplers slow_samplers)
    : selection_(selection),
      recorder_(recorder),
      cursor_(selection.scenarios, selection.shard, TrialCursor::Order::launch),
      skips_(selection.scenarios, selection.capacity, recorder.state()),
      launches_(selection.scenarios, recorder.state().starts().back().record),
      repeats_(selection, launches_, recorder),
      drawn_(selection, recorder, slow_samplers) {}

bool SelectedJobs::is_ready(bool is_idle) const {
  return !cursor_.at_end() || repeats_.is_ready() || drawn_.is_ready(is_idle);
}

std::optional<TrialId> SelectedJobs::advance() {
  const bool is_listed = !cursor_.at_end();
  const auto trial = is_listed                                   ? cursor_.advance()
                     : repeats_.is_ready() || drawn_.exhausted() ? repeats_.advance()
                                                                 : drawn_.advance();
  if (!trial || (is_listed && drawn_.decides_on(*trial))) return std::nullopt;
  if (selection_.filter && !selection_.filter(*trial)) return std::nullopt;
  found_ = *trial;
  return found_.id;
}

Job SelectedJobs::job() const {
  const Scenario* scenario = found_.cell->scenario;
  Job job{define_trial(found_), launches_.id_of(*found_.cell), scenario->retries,
          scenario->resources.needs_of(found_.cell->params)};
  job.trial.repeat = selection_.acting_repeat.value_or(found_.repeat);
  job.service = launches_.service_of(*found_.cell);
  // In a reused process, an earlier trial may have left memory in use.
  job.expects_oom = scenario->expects_oom && !scenario->launch_spec.reuse;
  job.runs_alone =
      job.needs.nodes() > 1 || (selection_.undeclared_run_alone && !scenario->resources.is_declared());
  job.may_queue = (selection_.capacity.is_cluster || !scenario->resources.is_declared()) &&
                  scenario->monotonic.empty() && !scenario->launch_spec.checkpoints.expected &&
                  job.needs.ranks == 0 && job.service == 0 && scenario->launch_spec.score.empty();
  job.budget = {scenario->steps, selection_.stop_step, scenario->keep == kKeepByDefault ? 0 : scenario->keep};
  if (found_.repeat == 0) {
    job.warmup = scenario->warmup;
  } else if (scenario->warmup > 0) {
    job.warmed_by = found_.cell->trial(0);
  }
  return job;
}

void SelectedJobs::update(Job& job) const {
  const Scenario& scenario = launches_.scenario_of(job.launch_spec_id);
  const Trial* trial = recorder_.state().find(job.trial.id);
  if (scenario.pbt) job.progress = trial && !trial->checkpoints.empty() ? trial->checkpoints.back()->step : 0;
  if (!trial || trial->tuning().params.empty()) return;
  job.trial.params = trial->tuning().params;
  job.needs = scenario.resources.needs_of(unpack_params(job.trial.params));
}

bool SelectedJobs::on_trial_finished(const Trial& finished) {
  repeats_.on_finished(finished.def.id);
  return finished.status == Status::oom && skips_.on_oom(finished);
}

}  // namespace onward
