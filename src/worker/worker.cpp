#include "worker/worker.h"

#include <utility>

#include "base/overloaded.h"
#include "store/checkpoint_files.h"

namespace onward {

Worker::Worker(os::FileSystem& files, const RunLayout& layout, const std::string& name)
    : files_(files),
      layout_(layout),
      orders_(files, layout.orders(name)),
      reports_(files.open(layout.reports(name))) {}

void Worker::read_orders() {
  for (Order& order : orders_.read_new()) obey(std::move(order));
}

void Worker::obey(Order order) {
  std::visit(
      Overloaded{
          [&](RunOrder& run) {
            if (!leaving_) queue_.push_back(std::move(run));
          },
          [&](RecipeOrder& given) {
            recipes_.emplace(given.recipe_id, KnownRecipe{Invoker(std::move(given.recipe)), given.directory});
          },
          [&](ReleaseOrder&) { release(); },
          [&](CancelOrder& cancel) {
            if (cancel.ticket == running_) interrupt({KillReason::cancel});
            if (cancel.ticket >= running_) release();
          },
          [&](LeaveOrder& told) {
            interrupt({KillReason::stop, told.force});
            leave();
          },
      },
      order);
}

void Worker::release() {
  if (queue_.empty()) return;
  const Ticket through = queue_.back().ticket;
  queue_.clear();
  report(ReleasedReport{through}, true);
}

void Worker::leave(const std::string& fault) {
  queue_.clear();
  if (!std::exchange(leaving_, true) || !fault.empty()) report(LeavingReport{fault}, true);
}

void Worker::interrupt(Urge urge) {
  if (running_ == 0) return;
  if (urge_.reason == KillReason::none) urge_.reason = urge.reason;
  urge_.force = urge_.force || urge.force;
}

void Worker::beat(Instant now) {
  if (now - last_beat_ < kHeartbeat) return;
  last_beat_ = now;
  report(HeartbeatReport{}, false);
}

std::optional<Task> Worker::begin(Timestamp at) {
  if (queue_.empty()) return std::nullopt;
  const KnownRecipe& recipe = recipes_.at(queue_.front().recipe_id);
  Task task{std::move(queue_.front()), &recipe.invoker, recipe.directory};
  queue_.pop_front();
  running_ = task.order.ticket;
  saves_ = 0;
  // Before the launch: a dead worker's attempt with no such report is taken never to have run.
  report(StartedReport{running_, at}, false);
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

void Worker::end(const Facts& facts) {
  urge_ = {};
  report(EndedReport{std::exchange(running_, 0), facts}, queue_.size() <= 1);
}

void Worker::report(const Report& report, bool urgent) {
  std::string line;
  append_message(line, report);
  reports_->append(line);
  urgent_news_ = urgent_news_ || urgent;
}

}  // namespace onward
