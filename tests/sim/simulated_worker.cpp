#include "simulated_worker.h"

#include "base/error.h"
#include "invariant.h"

namespace onward::sim {

SimulatedWorker::SimulatedWorker(Disk& disk, int on_host, const RunLayout& layout, std::string name,
                                 Context& context, LaunchChecker& launches)
    : host(on_host),
      disk_(disk, on_host),
      name_(std::move(name)),
      context_(context),
      launches_(launches),
      worker_(disk_, layout, name_) {}

void SimulatedWorker::shut_down() {
  worker_.interrupt({KillReason::shutdown});
  worker_.leave();
}

void SimulatedWorker::handle_input() {
  try {
    worker_.read_orders();
    worker_.tick(context_.now);
  } catch (const Error&) {
    if (!worker_.has_attempt()) throw;
  }
}

bool SimulatedWorker::step() {
  try {
    handle_input();
    running_ ? supervise() : begin();
    if (worker_.is_done()) end_warm_process();
  } catch (const Error& error) {
    context_.trace("{} gives up: {}", name_, error.what());
    try {
      worker_.give_up(error.what(), {});
    } catch (const Error&) {
      context_.trace("{} cannot report that", name_);
    }
    return false;
  }
  return !worker_.is_done();
}

void SimulatedWorker::end_warm_process() {
  auto failure =
      warm_ && context_.one_in(4) ? warm_->history.blame(std::string(kTeardownError)) : std::nullopt;
  warm_.reset();
  if (failure) worker_.report_teardown(std::move(*failure));
}

void SimulatedWorker::choose_warm_process(const Task& task) {
  const bool reuses = task.builder->launch_spec().reuse;
  if (warm_ && (!reuses || warm_->history.needs_fresh_process(task.order))) end_warm_process();
  if (!reuses) return;
  if (!warm_) warm_ = WarmProcess();
  check(!warm_->has_run_out_of_memory, "a process that ran out of memory got another trial");
  check(!warm_->failed.contains(task.order.trial.id), "a retry ran in the process that it had failed in");
}

// The process survives all that it can, so that only the rules replace it.
void SimulatedWorker::note_warm_ending(const Task& task, AttemptResult& result) {
  result.started_warm = true;
  if (!warm_) return;
  if (result.exit_code != 0) warm_->failed.insert(task.order.trial.id);
  warm_->history.add(task.order, task.builder->launch_spec(), result);
  warm_->has_run_out_of_memory = result.cause == Cause::device_memory;
  if (result.signal || !leaves_process_sound(result)) warm_.reset();
}

void SimulatedWorker::begin() {
  const std::optional<Task> task = worker_.begin({}, context_.now);
  if (!task) return;
  choose_warm_process(*task);
  const RunLayout& layout = worker_.layout();
  const TrialId id = task->order.trial.id;
  running_ = std::make_unique<RunningAttempt>(
      RunningAttempt{*task, layout.attempt(id, task->order.attempt, name_),
                     launches_.on_launch(task->order, name_), warm_.has_value()});
  RunningAttempt& attempt = *running_;
  const RunOrder& order = attempt.task.order;
  context_.trace("{} launches {}.{}", name_, to_string(id), order.attempt);

  AttemptResult notes;
  const Checkpoint* given = worker_.choose_checkpoint(order, notes);
  check(!given || is_whole_checkpoint(disk_, layout, *given), "{} was given a checkpoint that is not whole",
        to_string(id));
  attempt.trial =
      std::make_unique<SimulatedTrial>(order, attempt.files, given ? given->step : 0, disk_, context_);
  disk_.make_folders(layout.shard_dir(id));
  if (order.budget.steps == 0) return;
  disk_.make_folders(attempt.files.checkpoint_dir());
  attempt.tracker = std::make_unique<TrainingTracker>(
      attempt.task, attempt.files, given, worker_,
      TrainingTracker::Runtime{[this] { return context_.now; }, [] {}, [] { return false; },
                               std::launch::deferred});
}

void SimulatedWorker::supervise() {
  RunningAttempt& attempt = *running_;
  if (std::exchange(attempt.is_warming, false)) return worker_.report_warmed();
  TrainingTracker* tracker = attempt.tracker.get();
  if (tracker) tracker->poll(context_.now);
  const TerminationRequest termination = tracker ? tracker->adjust_termination(worker_.termination())
                                                 : worker_.termination().unless_only_to_save();
  std::optional<AttemptResult> result = AttemptResult{.signal = 15, .killed = termination.reason};
  if (termination.reason == KillReason::none) {
    result = attempt.is_in_warm_process && !warm_ ? AttemptResult{.signal = 9} : attempt.trial->advance();
  }
  if (!result) return;
  result->wall = std::chrono::milliseconds(tracker ? 1000 : 1);
  result->keeps_service = attempt.task.order.allocation.service != 0 && result->failed_service.empty() &&
                          result->killed == KillReason::none;
  if (attempt.is_in_warm_process) note_warm_ending(attempt.task, *result);
  result->metrics_bytes = disk_.size(attempt.files.metrics_file()).value_or(0);
  LaunchChecker::tag(*result, attempt.launch_id);
  if (tracker) tracker->finish(*result);
  const uint64_t launch_id = std::exchange(running_, nullptr)->launch_id;
  worker_.end(*result);
  launches_.on_reported(launch_id);
}

}  // namespace onward::sim
