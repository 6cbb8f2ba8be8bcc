#include "worker/worker.h"

#include <utility>

#include "base/overloaded.h"
#include "store/checkpoint_files.h"

namespace onward {

Worker::Worker(os::FileSystem& files, RunLayout layout, const std::string& orders, const std::string& reports)
    : files_(files),
      layout_(std::move(layout)),
      orders_(files, orders),
      orders_path_(orders),
      reports_path_(reports) {}

void Worker::arrive(WorkerLocation location, const TimeLimit& time_limit, Instant now) {
  is_remote_ = true;
  time_limit_ = time_limit;
  last_busy_ = now;
  report(ArrivedReport{std::move(location)}, true);
}

bool Worker::read_orders() {
  std::vector<Order> orders = orders_.read_new();
  for (Order& order : orders) handle_order(std::move(order));
  if (orders.empty()) check_run_folder();
  return !orders.empty();
}

// The orders log is created before the worker starts. If it is missing, the run was deleted or moved, so no
// order can come, and the trial's paths lead nowhere or into another run.
void Worker::check_run_folder() {
  if (has_lost_run_ || files_.size(orders_path_)) return;
  has_lost_run_ = true;
  interrupt({KillReason::stop, true});
  leave();
}

void Worker::handle_order(Order order) {
  std::visit(Overloaded{
                 [&](RunOrder& run) {
                   if (!leaving_ && run.ticket > released_through_) queue_.push_back(std::move(run));
                 },
                 [&](LaunchSpecOrder& spec) {
                   launch_specs_.emplace(
                       spec.launch_spec_id,
                       KnownLaunchSpec{CommandBuilder(std::move(spec.launch_spec)), spec.directory});
                 },
                 [&](ReleaseOrder& request) {
                   release(request.through);
                   if (last_begun_ <= request.known.value_or(last_begun_) || last_begun_ > request.through) {
                     return;
                   }
                   interrupt({KillReason::stop, true});
                   leave();
                 },
                 [&](CancelOrder& cancel) {
                   if (cancel.ticket == running_) {
                     interrupt({KillReason::cancel});
                     cancelled_status_ = cancel.status;
                   }
                   if (cancel.ticket >= running_ && !queue_.empty()) release(queue_.back().ticket);
                 },
                 [&](LeaveOrder& request) {
                   is_preempted_ = is_preempted_ || request.preempted;
                   has_lost_node_ = has_lost_node_ || request.has_lost_node;
                   if (!request.cause.empty()) job_ending_ = request.cause;
                   interrupt({request.preempted ? KillReason::shutdown : KillReason::stop, request.force,
                              false, request.hurry});
                   leave();
                 },
                 // The processes that start workers read these two.
                 [](const SlotOrder&) {},
                 [](const FollowOrder&) {},
             },
             order);
}

void Worker::release(Ticket through) {
  released_through_ = std::max(released_through_, through);
  std::erase_if(queue_, [&](const RunOrder& order) { return order.ticket <= through; });
  report(ReleasedReport{through}, true);
}

void Worker::leave() {
  queue_.clear();
  if (!std::exchange(leaving_, true)) report(LeavingReport{}, true);
}

void Worker::give_up(const std::string& fault, Timestamp at) {
  queue_.clear();
  leaving_ = true;
  report(LeavingReport{fault}, true);
  if (running_ != 0) end({.started_at = at, .killed = KillReason::stop, .evidence = fault});
}

void Worker::interrupt(TerminationRequest termination) {
  if (running_ == 0) return;
  if (termination_.reason == KillReason::none || termination_.only_to_save) termination_ = termination;
  termination_.force = termination_.force || termination.force;
  const bool is_sudden =
      termination.reason == KillReason::shutdown && !(time_limit_ && time_limit_->has_grace_period);
  termination_.is_hurried = termination_.is_hurried || termination.is_hurried || is_sudden;
}

Instant Worker::next_deadline() const {
  if (!time_limit_ || leaving_) return kNever;
  return running_ != 0 ? time_limit_->save_deadline(*running_launch_spec_) : time_limit_->stop_deadline();
}

void Worker::shift_time_limit(Duration by) {
  if (time_limit_ && time_limit_->end != kNever) time_limit_->end += by;
}

void Worker::tick(Instant now) {
  if (time_limit_) {
    if (running_ != 0 || !queue_.empty()) last_busy_ = now;
    if (running_ != 0 && now >= time_limit_->save_deadline(*running_launch_spec_)) {
      interrupt({KillReason::time_limit, now >= time_limit_->end, now < time_limit_->stop_deadline(),
                 now >= time_limit_->sigterm_deadline(*running_launch_spec_)});
    }
    if (now >= time_limit_->stop_deadline() || now - last_busy_ > time_limit_->max_idle) leave();
  }
  if (now - last_heartbeat_ >= kHeartbeat) {
    last_heartbeat_ = now;
    report(HeartbeatReport{}, false);
    reports_.reset();
  }
  flush();
}

std::optional<Task> Worker::begin(Timestamp at, Instant now) {
  if (!queue_.empty()) check_run_folder();
  if (queue_.empty()) return std::nullopt;
  const KnownLaunchSpec& launch_spec = launch_specs_.at(queue_.front().launch_spec_id);
  running_launch_spec_ = &launch_spec.builder.launch_spec();
  // No job has more time than a new one, so its first trial is always worth a try.
  const bool is_first =
      last_begun_ == 0 && (!time_limit_ || !time_limit_->has_joined || time_limit_->has_just_begun(now));
  if (time_limit_ && !is_first &&
      !time_limit_->has_time_for(*running_launch_spec_, queue_.front().expected, now)) {
    leave();
    return std::nullopt;
  }
  has_whole_job_ = time_limit_ && is_first && time_limit_->has_just_begun(now);
  last_busy_ = now;
  Task task{std::move(queue_.front()), &launch_spec.builder, launch_spec.directory};
  queue_.pop_front();
  last_begun_ = running_ = task.order.ticket;
  saves_ = 0;
  // This is written before the launch, because a dead worker's attempt with no such report is assumed never
  // to have run.
  report(StartedReport{running_, at}, false);
  flush();
  return task;
}

void Worker::report_warmed() { report(WarmedReport{running_}, true); }

void Worker::report_saved(Checkpoint checkpoint) {
  report(SavedReport{running_, saves_ + 1, std::move(checkpoint)}, true);
  ++saves_;
}

const Checkpoint* Worker::choose_checkpoint(const RunOrder& order, AttemptResult& result) {
  for (auto checkpoint = order.checkpoints.rbegin(); checkpoint != order.checkpoints.rend(); ++checkpoint) {
    const std::string damage = damage_to(files_, layout_, *checkpoint);
    if (damage.empty()) return &*checkpoint;
    report(DamageReport{running_, checkpoint->path, damage}, true);
    const auto before = std::next(checkpoint);
    result.add_note(fmt::format(
        "{}, so it fell back to {}", damage,
        before == order.checkpoints.rend() ? "a fresh start" : fmt::format("step {}", before->step)));
  }
  return nullptr;
}

void Worker::end(AttemptResult result, uint32_t blame_score) {
  if (result.killed == KillReason::time_limit) {
    result.had_whole_job = has_whole_job_;
    leave();
  }
  if (const Duration suspended = std::exchange(suspended_, {}); suspended > Duration()) {
    result.add_note(fmt::format("its time includes a suspension of {} or more",
                                format_span(std::chrono::floor<std::chrono::seconds>(suspended))));
  }
  termination_ = {};
  report(EndedReport{std::exchange(running_, 0), std::move(result), blame_score}, queue_.size() <= 1);
  flush();
}

void Worker::report(const Report& report, bool urgent) {
  append_message(unsent_, report);
  has_urgent_report_ = has_urgent_report_ || urgent;
  try {
    flush();
  } catch (const Error&) {
    // Part of the report may have been written. A report that is read twice does no harm, but two on one line
    // would both be lost.
    if (!unsent_.starts_with('\n')) unsent_.insert(0, "\n");
  }
}

void Worker::flush() {
  if (unsent_.empty() || (has_lost_run_ && !reports_)) return;
  if (!reports_) reports_ = files_.open(reports_path_);
  reports_->append(unsent_);
  unsent_.clear();
  // NFS shows other hosts what was written only once the file is closed.
  if (is_remote_) reports_.reset();
}

}  // namespace onward
