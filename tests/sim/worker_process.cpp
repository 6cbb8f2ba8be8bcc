#include "worker_process.h"

#include "base/error.h"

namespace onward::sim {

WorkerProcess::WorkerProcess(Disk& disk, int on_host, const RunLayout& layout, std::string name,
                             Chance& chance, Auditor& auditor)
    : host(on_host),
      disk_(disk, on_host),
      name_(std::move(name)),
      chance_(chance),
      auditor_(auditor),
      worker_(disk_, layout, name_) {}

void WorkerProcess::shut_down() {
  worker_.interrupt({KillReason::shutdown});
  worker_.leave();
}

void WorkerProcess::handle_input() {
  try {
    worker_.read_orders();
    worker_.tick(chance_.now);
  } catch (const Error&) {
    if (!worker_.has_attempt()) throw;
  }
}

bool WorkerProcess::step() {
  try {
    handle_input();
    running_ ? supervise() : begin();
  } catch (const Error& error) {
    chance_.tell("{} gives up: {}", name_, error.what());
    try {
      worker_.give_up(error.what(), {});
    } catch (const Error&) {
      chance_.tell("{} cannot even say so", name_);
    }
    return false;
  }
  return !worker_.is_done();
}

int64_t WorkerProcess::number(std::string_view param) const {
  const Value* value = find_field(running_->params, param);
  return value ? value->as_integer().value_or(0) : 0;
}

void WorkerProcess::begin() {
  auto task = worker_.begin({}, chance_.now);
  if (!task) return;
  const RunOrder order = task->order;
  running_ = std::make_unique<Running>();
  running_->task = std::move(*task);
  running_->files = worker_.layout().attempt(order.trial.id, order.attempt, name_);
  running_->params = unpack_params(order.trial.params);
  Running& run = *running_;
  run.signature = auditor_.note_launch(order, name_);
  run.began = chance_.now;
  chance_.tell("{} launches {}.{}", name_, to_string(order.trial.id), order.attempt);
  if (order.budget.steps == 0) return;
  AttemptResult notes;
  run.given = worker_.choose_checkpoint(run.task.order, notes);
  if (run.given) {
    run.step = run.given->step;
    promise(disk_.read_all(worker_.layout().path_of(*run.given) + "/state") == std::to_string(run.step),
            "{} was given a checkpoint that is not whole", to_string(order.trial.id));
  }
  disk_.make_folders(run.files.checkpoint_dir());
  run.tracker.emplace(run.task, run.files, run.given, worker_,
                      TrainingTracker::Runtime{[this] { return chance_.now; }, [] {}, [] { return false; },
                                               std::launch::deferred});
}

void WorkerProcess::report(std::string_view line) {
  disk_.open(running_->files.metrics_file())->append(line);
}

void WorkerProcess::save() {
  const std::string step = std::to_string(running_->step);
  disk_.make_folders(running_->files.checkpoint_dir() + "/" + step);
  disk_.overwrite(running_->files.checkpoint_dir() + "/" + step + "/state", step);
  report(fmt::format("{{\"step\": {0}, \"checkpoint\": \"{0}\"}}\n", step));
}

// Its ending, if this was its last step.
std::optional<AttemptResult> WorkerProcess::advance_trial() {
  Running& run = *running_;
  const StepBudget& budget = run.task.order.budget;
  if (budget.steps == 0) {
    const std::string fate = find_field(run.params, "fate")->spelling();
    // Never so slow that it could not fit in a job.
    const bool may_go_on = chance_.now - run.began < std::chrono::seconds(10);
    if (fate == "slow" && may_go_on && !chance_.one_in(6)) return std::nullopt;
    // Another process fills its GPU for longer than one coordinator tries.
    if (fate == "crowded" && run.task.order.attempt <= 3) {
      return AttemptResult{.exit_code = 1, .cause = Cause::device_memory, .filled_gpus = Strings{"GPU-0"}};
    }
    return AttemptResult{.exit_code = is_one_of(fate, "oom fails") ? 1 : 0,
                         .cause = fate == "oom" ? Cause::device_memory : Cause::none};
  }
  if (run.step >= budget.steps) return AttemptResult{.exit_code = 0};
  ++run.step;
  report(fmt::format("{{\"step\": {}, \"score\": {}}}\n", run.step, number("score") + run.step));
  const bool stops =
      number("heeds") == 1 && (run.step == budget.stop_step || disk_.size(run.files.stop_file()));
  if (stops || (number("every") > 0 && run.step % number("every") == 0)) save();
  return stops ? std::optional(AttemptResult{.exit_code = 0}) : std::nullopt;
}

void WorkerProcess::supervise() {
  Running& run = *running_;
  if (run.tracker) run.tracker->poll(chance_.now);
  const TerminationRequest termination = run.tracker ? run.tracker->adjust_termination(worker_.termination())
                                                     : worker_.termination().unless_only_to_save();
  std::optional<AttemptResult> result = termination.reason == KillReason::none
                                            ? advance_trial()
                                            : AttemptResult{.signal = 15, .killed = termination.reason};
  if (!result) return;
  result->wall = std::chrono::milliseconds(run.tracker ? 1000 : 1);
  result->max_rss_bytes = run.signature;
  if (run.tracker) run.tracker->finish(*result);
  const uint64_t signature = std::exchange(running_, nullptr)->signature;
  worker_.end(*result);
  auditor_.note_outcome(signature, *result);
}

}  // namespace onward::sim
