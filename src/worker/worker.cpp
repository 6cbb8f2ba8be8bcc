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

void Worker::arrive(Site site, const Lease& lease, Instant now) {
  is_remote_ = true;
  lease_ = lease;
  last_busy_ = now;
  report(ArrivedReport{std::move(site)}, true);
}

bool Worker::read_orders() {
  std::vector<Order> orders = orders_.read_new();
  for (Order& order : orders) obey(std::move(order));
  if (orders.empty()) check_run_folder();
  return !orders.empty();
}

// The orders exist before the worker does. Without them the run has been deleted or moved, so that no order
// can come and the trial's paths lead nowhere, or into another run.
void Worker::check_run_folder() {
  if (has_lost_run_ || files_.size(orders_path_)) return;
  has_lost_run_ = true;
  interrupt({KillReason::stop, true});
  leave();
}

void Worker::obey(Order order) {
  std::visit(
      Overloaded{
          [&](RunOrder& run) {
            if (!leaving_ && run.ticket > released_through_) queue_.push_back(std::move(run));
          },
          [&](RecipeOrder& given) {
            recipes_.emplace(given.recipe_id, KnownRecipe{Invoker(std::move(given.recipe)), given.directory});
          },
          [&](ReleaseOrder& told) {
            release(told.through);
            if (last_begun_ <= told.known.value_or(last_begun_) || last_begun_ > told.through) return;
            interrupt({KillReason::stop, true});
            leave();
          },
          [&](CancelOrder& cancel) {
            if (cancel.ticket == running_) interrupt({KillReason::cancel});
            if (cancel.ticket >= running_ && !queue_.empty()) release(queue_.back().ticket);
          },
          [&](LeaveOrder& told) {
            interrupt({KillReason::stop, told.force, false, told.hurry});
            leave();
          },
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

void Worker::interrupt(Urge urge) {
  if (running_ == 0) return;
  if (urge_.reason == KillReason::none || urge_.only_to_save) urge_ = urge;
  urge_.force = urge_.force || urge.force;
  urge_.is_hurried = urge_.is_hurried || urge.is_hurried || urge.reason == KillReason::shutdown;
}

Instant Worker::next_call() const {
  if (!lease_ || leaving_) return kNever;
  return running_ != 0 ? lease_->save_call(*running_recipe_) : lease_->last_call();
}

void Worker::shift_lease(Duration by) {
  if (lease_ && lease_->end != kNever) lease_->end += by;
}

void Worker::keep_time(Instant now) {
  if (lease_) {
    if (running_ != 0 || !queue_.empty()) last_busy_ = now;
    if (running_ != 0 && now >= lease_->save_call(*running_recipe_)) {
      interrupt({KillReason::time_limit, now >= lease_->end, now < lease_->last_call(),
                 now >= lease_->signal_call(*running_recipe_)});
    }
    if (now >= lease_->last_call() || now - last_busy_ > lease_->most_idle) leave();
  }
  if (now - last_beat_ >= kHeartbeat) {
    last_beat_ = now;
    report(HeartbeatReport{}, false);
    reports_.reset();
  }
  flush();
}

std::optional<Task> Worker::begin(Timestamp at, Instant now) {
  if (!queue_.empty()) check_run_folder();
  if (queue_.empty()) return std::nullopt;
  const KnownRecipe& recipe = recipes_.at(queue_.front().recipe_id);
  running_recipe_ = &recipe.invoker.recipe();
  // No job has more time than a new one, so its first trial is always worth a try.
  const bool is_first = last_begun_ == 0;
  if (lease_ && !is_first && !lease_->has_time_for(*running_recipe_, queue_.front().expected, now)) {
    leave();
    return std::nullopt;
  }
  has_whole_job_ = lease_ && is_first && lease_->has_just_begun(now);
  last_busy_ = now;
  Task task{std::move(queue_.front()), &recipe.invoker, recipe.directory};
  queue_.pop_front();
  last_begun_ = running_ = task.order.ticket;
  saves_ = 0;
  // Before the launch: a dead worker's attempt with no such report is taken never to have run.
  report(StartedReport{running_, at}, false);
  flush();
  return task;
}

void Worker::warmed() { report(WarmedReport{running_}, true); }

void Worker::saved(Checkpoint checkpoint) {
  report(SavedReport{running_, saves_ + 1, std::move(checkpoint)}, true);
  ++saves_;
}

const Checkpoint* Worker::choose_checkpoint(const RunOrder& order, Facts& facts) {
  for (auto checkpoint = order.checkpoints.rbegin(); checkpoint != order.checkpoints.rend(); ++checkpoint) {
    const std::string damage = damage_to(files_, layout_, *checkpoint);
    if (damage.empty()) return &*checkpoint;
    report(DamageReport{running_, checkpoint->path, damage}, true);
    const auto before = std::next(checkpoint);
    facts.add_note(fmt::format(
        "{}, so it fell back to {}", damage,
        before == order.checkpoints.rend() ? "a fresh start" : fmt::format("step {}", before->step)));
  }
  return nullptr;
}

void Worker::end(Facts facts, uint32_t suspicion) {
  if (facts.killed == KillReason::time_limit) {
    facts.had_whole_job = has_whole_job_;
    leave();
  }
  if (const Duration suspended = std::exchange(suspended_, {}); suspended > Duration()) {
    facts.add_note(fmt::format("its time includes a suspension of {} or more",
                               format_span(std::chrono::floor<std::chrono::seconds>(suspended))));
  }
  urge_ = {};
  report(EndedReport{std::exchange(running_, 0), std::move(facts), suspicion}, queue_.size() <= 1);
  flush();
}

void Worker::report(const Report& report, bool urgent) {
  append_message(unsent_, report);
  urgent_news_ = urgent_news_ || urgent;
  try {
    flush();
  } catch (const Error&) {
    // Part of it may have been written. A report that is read twice does no harm, but two on one line would.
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
