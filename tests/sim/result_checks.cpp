#include "result_checks.h"

#include <algorithm>
#include <set>

#include "analysis/precision.h"
#include "diagnosis/outcome.h"
#include "invariant.h"
#include "simulated_trial.h"
#include "spec_file.h"
#include "tuning/study.h"

namespace onward::sim {
namespace {

bool has_expected_outcome(const FinishedRun& run, const PlannedTrial& planned, const Trial& trial) {
  if (trial.status == Status::cancelled) return run.has_cancelled;
  if (trial.status == Status::skipped) {
    return planned.cell->skip_rule(planned.repeat, std::nullopt) != nullptr;
  }
  const auto attempts = std::span(trial.attempts).subspan(trial.reopened_at);
  // ASHA can stop a trial that a start has just extended, by a score that came while no coordinator ran.
  if (attempts.empty()) return trial.status == Status::stopped;
  // An attempt that ends well is followed by another only if a later start has raised `steps`.
  const auto count = [&](Status status) {
    return std::ranges::count_if(attempts, [&](const Attempt& attempt) {
      return attempt.status == status && (status != Status::ok || attempt.start == attempts.back().start);
    });
  };
  const std::string outcome = planned.cell->lookup("outcome").spelling();
  // Only the first trial of each start tries such a service, so the others may have one attempt.
  if (planned.cell->lookup("model").spelling() == "huge") return trial.status == Status::oom;
  if (outcome == "oom") return trial.status == Status::oom && count(Status::oom) == 2;
  if (planned.cell->lookup("batch").as_number() > planned.cell->lookup("fits").as_number()) {
    return trial.status == Status::oom;
  }
  if (outcome == "fails") return trial.status == Status::failed && count(Status::failed) == 2;
  return count(Status::ok) + count(Status::stopped) == 1 && !is_bad_ending(trial.status);
}

// Returns whether faults can explain that a trial has failed, although it would have ended otherwise.
bool is_failed_by_faults(const FinishedRun& run, const Trial& trial) {
  if (trial.status != Status::failed) return false;
  const Attempt& last = trial.attempts.back();
  if (last.result.started_warm && last.result.signal == 9) return true;
  if (*last.result.evidence == kTeardownError) return last.result.exit_code == 0;
  const std::string& worker = run.state.worker_of(last).worker;
  const bool is_exempt = run.launches.is_exempt(worker);
  // A trial fails by its objective if a power cut took its metrics, or the disk refused all its checkpoints.
  const std::string metrics = run.layout.attempt(last.filed_trial, last.filed_number, worker).metrics_file();
  const std::string saved = run.disk.read_all(metrics).value_or("");
  const bool has_lost_metrics =
      is_exempt && (saved.size() < last.result.metrics_bytes || saved.find('\0') != std::string::npos);
  const bool could_not_save = contains(*last.result.note, "refused");
  if (last.status == Status::ok) return has_lost_metrics || could_not_save;
  // A job that was frozen, or could not save, for all its time looks like one that is too short.
  return trial.attempts.size() - trial.reopened_at >= kMaxLosses || trial.retry_counts().cuts >= kMaxCuts ||
         (last.result.had_whole_job && (is_exempt || could_not_save));
}

void check_trial(const FinishedRun& run, const PlannedTrial& planned) {
  const std::string id = to_string(planned.id);
  const Scenario& scenario = *planned.cell->scenario;
  const Trial* trial = run.state.find(planned.id);
  check(trial && is_finished(trial->status), "{} never finished", id);
  check(has_expected_outcome(run, planned, *trial) || is_failed_by_faults(run, *trial), "{} ended as {}: {}",
        id, name_of(trial->status), trial->evidence());
  if (trial->attempts.empty()) return;
  const StepBudget& budget = trial->attempts.back().budget;
  check(trial->status != Status::ok || budget.steps >= scenario.steps, "{} is ok after only {} steps", id,
        budget.steps);
  // A member that is cancelled just after a clone has its donor's checkpoint too, until the next start.
  const size_t extra = scenario.pbt && trial->status == Status::cancelled ? 1 : 0;
  check(trial->checkpoints.size() <= budget.latest_to_keep() + scenario.keep_best + extra,
        "{} has kept {} checkpoints", id, trial->checkpoints.size());
}

// This holds for the trials of earlier specs too, since an edit can be taken back.
void check_checkpoints(const FinishedRun& run, const Trial& trial) {
  const std::string id = to_string(trial.def.id);
  for (const Attempt& attempt : trial.attempts) {
    check(attempt.status != Status::paused || attempt.has_advanced(), "{} was paused with no new checkpoint",
          id);
  }
  for (const CheckpointPtr& save : trial.checkpoints) {
    check(is_whole_checkpoint(run.disk, run.layout, *save), "a checkpoint that {} needs is not on disk", id);
    const Attempt* maker = run.state.maker_of(*save).second;
    check(maker && contains(save->path, run.state.worker_of(*maker).worker),
          "a checkpoint of {} is not traced to the attempt that saved it", id);
  }
}

// The points that need no results must be those that a run with no faults draws.
void check_search(const FinishedRun& run, const Search& search) {
  EventRecorder fresh;
  Study study = Study::all_of(scenario_of(run.spec), fresh.state()).front();
  study.draw_ahead(fresh);
  const std::span<const Suggested> expected = fresh.state().suggestions(study.key());
  const std::span<const Suggested> points = run.state.suggestions(study.key());
  check(points.size() >= search.trials, "a search drew {} of its {} points", points.size(), search.trials);
  // Results from before an edit take the place of as many random points.
  const size_t earlier = Study::all_of(scenario_of(run.spec), run.state).front().outside_trials().size();
  for (size_t i = 0; i + earlier < expected.size(); ++i) {
    check(points[i].space != expected[i].space || points[i].drawn == expected[i].drawn,
          "point {} of a search is not the one that its seed gives", i);
  }
}

// A bisection must have tried both sides of the boundary, as far as they are in its range.
void check_bisection(const FinishedRun& run, const Domain& range) {
  std::map<double, std::set<double>> tried_by_limit;
  bool is_undisturbed = true;
  for_each_trial(run.spec.all_scenarios(), {}, [&](const PlannedTrial& planned) {
    tried_by_limit[planned.cell->lookup("fits").as_number()].insert(
        planned.cell->lookup("batch").as_number());
    is_undisturbed = is_undisturbed && is_one_of(name_of(run.state.find(planned.id)->status), "ok oom");
  });
  check(tried_by_limit.size() == 2, "a bisection tried nothing");
  for (const auto& [fits, tried] : tried_by_limit) {
    for (const double side : {fits, fits + 1}) {
      check(!is_undisturbed || tried.contains(std::clamp(side, range.low, range.high)),
            "a bisection ended without trying {}", side);
    }
  }
}

// The finalists must be the best cells that keep the constraint.
void check_finalists(const FinishedRun& run, const Confirm& confirm) {
  const AnalysisKeys& keys = scenario_of(run.spec).analysis;
  std::map<double, bool> is_finalist_by_cost;
  size_t finalists = 0;
  bool has_late_failure = false;
  for_each_trial(run.spec.all_scenarios(), {}, [&](const PlannedTrial& planned) {
    const Value score = planned.cell->lookup("quality");
    finalists += planned.repeat == 1 ? 1 : 0;
    if (planned.repeat > 0) return;
    if (const Trial& trial = *run.state.find(planned.id); trial.status != Status::ok) {
      has_late_failure = has_late_failure || (planned.cell->repeats() > 1 && trial.latest() &&
                                              *trial.latest()->result.evidence == kTeardownError);
      return;
    }
    if (keys.constraints.front().excess([&](const std::string& /*name*/) { return score; }) > 0) return;
    is_finalist_by_cost[keys.objective.value_or(Objective()).cost_of(score.as_number())] =
        planned.cell->repeats() > 1;
  });
  // A teardown can fail after the finalists were chosen. They are chosen again only at the next start.
  if (has_late_failure) return;
  check(finalists == std::min<size_t>(confirm.top, is_finalist_by_cost.size()), "there are {} finalists",
        finalists);
  for (size_t rank = 0; const auto& [cost, is_finalist] : is_finalist_by_cost) {
    check(is_finalist == (rank++ < finalists), "the finalists are not the best cells");
  }
}

// A cell must have been repeated until it was precise, unless something else has ended its repeats.
void check_precision(const FinishedRun& run, const Precision& precision) {
  for (const Cell& cell : all_cells(run.spec.all_scenarios(), {})) {
    std::vector<double> values;
    for (uint32_t repeat = 0; repeat < cell.repeats(); ++repeat) {
      const Trial& trial = *run.state.find(cell.trial(repeat));
      if (trial.status != Status::ok || run.launches.is_exempt(run.state.worker_of(*trial.latest()).worker)) {
        continue;
      }
      values.push_back(simulated_measurement(cell.lookup("quality").as_number(),
                                             cell.lookup("spread").as_number(), repeat));
    }
    check(values.size() < cell.repeats() || cell.repeats() == precision.max_repeats ||
              relative_margin(values) <= precision.share,
          "{} is imprecise after only {} repeats", describe_params(cell.params), cell.repeats());
  }
}

}  // namespace

void check_results(const FinishedRun& run) {
  for_each_trial(run.spec.all_scenarios(), {}, [&](const PlannedTrial& trial) { check_trial(run, trial); });
  for (const Trial& trial : run.state.trials()) check_checkpoints(run, trial);
  const Scenario& scenario = scenario_of(run.spec);
  if (const std::optional<Search>& search = scenario.grid.search) {
    search->sampler->bisects() ? check_bisection(run, search->space.front()) : check_search(run, *search);
  }
  if (scenario.precision) check_precision(run, *scenario.precision);
  if (scenario.confirm) check_finalists(run, *scenario.confirm);
}

}  // namespace onward::sim
