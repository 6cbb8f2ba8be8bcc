#include "worker/tracker.h"

#include <algorithm>

#include "core/diagnosis.h"
#include "os/clock.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

constexpr Duration kSoonestLook = milliseconds(5);
constexpr Duration kLatestLook = milliseconds(200);
constexpr Duration kLookWithoutCheckpoints = milliseconds(1000);
// After its checkpoint, a script that heeds the stop file exits by itself.
constexpr Duration kTimeToExit = milliseconds(2000);

}  // namespace

Tracker::Tracker(const Task& task, const RunLayout& layout, const AttemptFiles& files,
                 const Checkpoint* given, Contact& contact)
    : rules_(task.invoker->recipe().checkpoints),
      stint_(task.order.stint),
      layout_(layout),
      files_(files),
      given_(given),
      contact_(contact),
      tail_(files, task.order.grant.needs.world_size(), given ? given->step : 0),
      watch_(rules_, files.checkpoint_dir()),
      began_(os::now()),
      next_look_(began_ +
                 (could_save() || task.invoker->mentions("checkpoint_dir") ? kSoonestLook : kLatestLook)) {}

void Tracker::gather(FolderWatch::When when) {
  std::vector<Announcement> found;
  tail_.read(when != FolderWatch::When::running, found);
  watch_.look(when, found);
  has_announced_ = has_announced_ || !found.empty();
  for (const auto& [path, step] : found) waiting_.push_back({{path, step, os::now() - began_}});
  if (waiting_.empty() || sealing_.valid()) return;
  sealing_ = std::async(std::launch::async, [this, batch = std::exchange(waiting_, {})]() mutable {
    // So that a power cut which spares the checkpoint spares the steps that led to it.
    os::disk().sync(files_.metrics_file());
    for (auto& [checkpoint, refusal] : batch) {
      try {
        Checkpoint sealed = seal_checkpoint(os::disk(), layout_, files_.checkpoint_dir(), checkpoint.path);
        checkpoint = {std::move(sealed.path), checkpoint.step, checkpoint.elapsed, std::move(sealed.files)};
      } catch (const Error& error) {
        refusal = tidy_line(
            fmt::format("its checkpoint was refused: {}: {}", shell_quote(checkpoint.path), error.what()));
      }
    }
    return batch;
  });
}

void Tracker::commit_sealed() {
  for (auto& [checkpoint, refusal] : sealing_.get()) {
    if (refusal_.empty()) refusal_ = refusal;
    if (!refusal.empty()) continue;
    saved_step_ = checkpoint.step;
    has_saved_since_ = asked_ != KillReason::none;
    contact_.worker().saved(std::move(checkpoint));
  }
  contact_.ring();
}

void Tracker::look(Instant now) {
  looked_at_ = now;
  if (now < next_look_) return;
  try {
    if (sealing_.valid() && sealing_.wait_for(Duration()) == std::future_status::ready) commit_sealed();
    gather(FolderWatch::When::running);
    const int64_t reached = std::max(tail_.highest_step(), saved_step_);
    if (stint_.stop_step > 0 && reached >= stint_.stop_step && !is_complete(reached)) {
      ask_to_stop(KillReason::pause);
    }
  } catch (const Error&) {
    // A disk that fails us is no reason to end the trial, and may be back by the next look.
  }
  const bool can_end =
      asked_ == KillReason::pause ? has_pause_point() : has_saved_since_ && !is_complete(saved_step_);
  if (can_end && !sealing_.valid()) {
    end_at_ = std::min(end_at_, tail_.highest_step() > saved_step_ + 1 ? now : now + kTimeToExit);
  }
  const Duration usual = could_save() ? std::clamp((now - began_) / 50, kSoonestLook, kLatestLook)
                                      : std::min(now - began_, kLookWithoutCheckpoints);
  next_look_ = now + (asked_ != KillReason::none ? 2 * kSoonestLook
                      : sealing_.valid()         ? std::min(usual, 4 * kSoonestLook)
                                                 : usual);
}

void Tracker::ask_to_stop(KillReason reason) {
  if (asked_ == reason || (asked_ != KillReason::none && asked_ != KillReason::pause)) return;
  asked_ = reason;
  next_look_ = os::now();
  if (reason != KillReason::pause) end_at_ = std::min(end_at_, os::now() + rules_.wait);
  os::disk().overwrite(files_.stop_file(), "");
}

Urge Tracker::temper(const Urge& ordered) {
  const bool is_polite =
      !ordered.force && (ordered.reason == KillReason::stop || ordered.reason == KillReason::shutdown);
  try {
    // It may have announced its first since the last look.
    if (is_polite && asked_ == KillReason::none && !could_save()) gather(FolderWatch::When::running);
    if (is_polite && could_save()) ask_to_stop(ordered.reason);
  } catch (const Error&) {
    return ordered;
  }
  if (ordered.reason != KillReason::none && !(is_polite && could_save())) return ordered;
  return os::now() >= end_at_ ? Urge{asked_} : Urge{};
}

void Tracker::finish(Facts& facts) {
  const bool succeeded = facts.exit_code == 0 && facts.killed == KillReason::none;
  for (gather(succeeded ? FolderWatch::When::succeeded : FolderWatch::When::ended_badly); sealing_.valid();) {
    while (sealing_.wait_for(kLatestLook) != std::future_status::ready) contact_.attend();
    commit_sealed();
    gather(FolderWatch::When::ended_badly);
  }
  if (asked_ != KillReason::none) os::disk().remove(files_.stop_file());
  facts.could_save = could_save();
  facts.started_over = tail_.has_started_over();
  facts.add_note(refusal_);
  if (facts.started_over) {
    facts.add_note(
        fmt::format("it started again from step 0, though it was given a checkpoint: step {}", given_->step));
  }

  const int64_t reached = std::max(tail_.highest_step(), saved_step_);
  if (facts.killed != KillReason::none || (succeeded && is_complete(reached))) return;
  if (succeeded && has_pause_point()) {
    facts.killed = KillReason::pause;
  } else if (asked_ != KillReason::none && asked_ != KillReason::pause) {
    facts.killed = asked_;
  } else if (succeeded && stint_.stop_step > 0 && reached >= stint_.stop_step && stint_.steps > 0) {
    facts.declared = Status::failed;
    facts.evidence = fmt::format(
        "it exited at its stop step, {}, with no checkpoint of that step to go on from", stint_.stop_step);
  }
}

}  // namespace onward
