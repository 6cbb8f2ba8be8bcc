#include "worker/training_tracker.h"

#include <algorithm>

#include "base/shell_quote.h"
#include "diagnosis/log_diagnosis.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

constexpr Duration kSoonestLook = milliseconds(5);
constexpr Duration kLatestLook = milliseconds(200);
// Just over the usual interval of telemetry, so that a quiet worker wakes once for both.
constexpr Duration kLookWithoutCheckpoints = milliseconds(1100);
// After its checkpoint, a script that heeds the stop file exits by itself.
constexpr Duration kTimeToExit = milliseconds(2000);
constexpr Duration kTimeToSeeStopFile = milliseconds(500);

}  // namespace

TrainingTracker::TrainingTracker(const Task& task, const AttemptFiles& files, const Checkpoint* given,
                                 Worker& worker, Surroundings surroundings)
    : launch_spec_(task.builder->launch_spec()),
      rules_(launch_spec_.checkpoints),
      budget_(task.order.budget),
      files_(files),
      given_(given),
      worker_(worker),
      around_(std::move(surroundings)),
      source_(
          open_metric_source(worker.files(), launch_spec_, files, task.order.allocation.needs.world_size())),
      progress_(given ? given->step : 0),
      watch_(rules_, files.checkpoint_dir()),
      began_(around_.now()),
      next_look_(began_ +
                 (could_save() || task.builder->mentions("checkpoint_dir") ? kSoonestLook : kLatestLook)) {}

void TrainingTracker::gather(FolderWatch::When when) {
  std::vector<Announcement> found;
  source_->read(when != FolderWatch::When::running,
                [&](const LiveSample& sample) { progress_.add(sample, found); });
  const size_t first_watched = found.size();
  watch_.look(when, found);
  has_saved_old_step_ = has_saved_old_step_ ||
                        (given_ && found.size() > first_watched && found[first_watched].step <= given_->step);
  if (!start_up_ && (progress_.has_steps() || !found.empty())) start_up_ = around_.now() - began_;
  has_announced_ = has_announced_ || !found.empty();
  for (const auto& [path, step, has_step] : found) {
    if (step < announced_step_) {
      refuse(path, fmt::format("its step, {}, is before that of the last, {}", step, announced_step_));
    } else if (!has_step && budget_.steps > 0) {
      refuse(path, "its line has no \"step\"");
    } else {
      waiting_.push_back({{path, announced_step_ = step, around_.now() - began_}});
    }
  }
  if (waiting_.empty() || sealing_.valid()) return;
  sealing_ = std::async(around_.syncing, [this, batch = std::exchange(waiting_, {})]() mutable {
    for (auto& [checkpoint, refusal] : batch) {
      try {
        // So that a power cut which spares the checkpoint spares the steps that led to it.
        source_->sync();
        Checkpoint sealed =
            seal_checkpoint(worker_.files(), worker_.layout(), files_.checkpoint_dir(), checkpoint.path);
        checkpoint = {std::move(sealed.path), checkpoint.step, checkpoint.elapsed, std::move(sealed.files)};
      } catch (const Error& error) {
        refusal = error;
      }
    }
    return batch;
  });
}

void TrainingTracker::refuse(const std::string& path, const std::string& why) {
  if (refusal_.empty()) {
    refusal_ = tidy_line(fmt::format("its checkpoint was refused: {}: {}", shell_quote(path), why));
  }
}

void TrainingTracker::commit_sealed() {
  for (auto& [checkpoint, refusal] : sealing_.get()) {
    if (refusal) {
      refuse(checkpoint.path, refusal->what());
      has_disk_failed_ = has_disk_failed_ || refusal->code() == ExitCode::cannot_go_on;
      continue;
    }
    saved_step_ = checkpoint.step;
    has_saved_since_ = checkpoint.elapsed > asked_after_;
    // The score first, so that whoever hears of the checkpoint can rank it.
    report_marks();
    worker_.saved(std::move(checkpoint));
  }
  around_.poll_coordinator();
}

// Under PBT, the score at each checkpoint. Under ASHA, the first at or past each rung.
void TrainingTracker::report_marks() {
  std::map<int64_t, double>& scores = progress_.scores();
  const int64_t had = marked_step_;
  if (launch_spec_.interval > 0) {
    if (saved_step_ > marked_step_ && scores.contains(saved_step_)) {
      worker_.marked({marked_step_ = saved_step_, scores.at(saved_step_)});
    }
    scores.erase(scores.begin(), scores.lower_bound(saved_step_));
  } else {
    for (const auto& [step, score] : std::exchange(scores, {})) {
      const auto beyond = std::ranges::upper_bound(launch_spec_.rungs, step);
      if (beyond != launch_spec_.rungs.begin() && beyond[-1] > marked_step_ && !is_complete(step)) {
        worker_.marked({marked_step_ = beyond[-1], score});
      }
    }
  }
  if (marked_step_ != had) around_.poll_coordinator();
}

void TrainingTracker::consider_pause() {
  const int64_t reached = std::max(progress_.highest_step(), saved_step_);
  if (is_complete(reached)) return;
  if (budget_.stop_step > 0 && reached >= budget_.stop_step) return ask_to_stop(KillReason::pause);
  // A member with no stop step that passes a ranking with no checkpoint at all may save only when it is asked
  // to. One that does not heed this is left to run.
  const int64_t ranking = launch_spec_.interval > 0 && budget_.stop_step == 0 && !has_announced_
                              ? launch_spec_.next_ranking(given_ ? given_->step : 0)
                              : 0;
  if (ranking == 0 || reached <= ranking || pause_step_ > 0) return;
  pause_step_ = ranking;
  worker_.files().overwrite(files_.stop_file(), "");
}

void TrainingTracker::look(Instant now) {
  looked_at_ = now;
  if (now < next_look_ - slack_) return;
  try {
    if (sealing_.valid() && sealing_.wait_for(Duration()) != std::future_status::timeout) commit_sealed();
    gather(FolderWatch::When::running);
    report_marks();
    consider_pause();
  } catch (const Error&) {
    // A disk that fails us is no reason to end the trial, and may be back by the next look.
  }
  const bool can_end =
      asked_ == KillReason::pause ? has_pause_point() : has_saved_since_ && !is_complete(saved_step_);
  // A script that heeds the stop file may report one more step before it sees it. One that has passed its
  // stop step has had its time.
  const bool goes_on = progress_.highest_step() >
                       saved_step_ + (asked_ == KillReason::pause && saved_step_ > pause_step_ + 1 ? 0 : 1);
  if (can_end && !sealing_.valid()) {
    end_at_ = std::min(end_at_, goes_on ? now : now + kTimeToExit);
  }
  const Duration usual = could_save() || !launch_spec_.score.empty()
                             ? std::clamp((now - began_) / 50, kSoonestLook, kLatestLook)
                             : std::min(now - began_, kLookWithoutCheckpoints);
  next_look_ = now + (asked_ != KillReason::none ? 2 * kSoonestLook
                      : sealing_.valid()         ? std::min(usual, 4 * kSoonestLook)
                                                 : usual);
  slack_ = std::max<Duration>(next_look_ - now - kLatestLook, {});
}

void TrainingTracker::ask_to_stop(KillReason reason) {
  if (asked_ == reason || (asked_ != KillReason::none && asked_ != KillReason::pause)) return;
  // What it has announced by now is no answer, however late that is committed.
  gather(FolderWatch::When::running);
  asked_after_ = around_.now() - began_;
  has_saved_since_ = false;
  asked_ = reason;
  next_look_ = around_.now();
  if (reason != KillReason::pause) end_at_ = std::min(end_at_, around_.now() + rules_.wait);
  worker_.files().overwrite(files_.stop_file(), "");
}

TerminationRequest TrainingTracker::adjust_termination(const TerminationRequest& ordered) {
  const bool is_polite =
      !ordered.force && (ordered.reason == KillReason::stop || ordered.reason == KillReason::shutdown ||
                         ordered.reason == KillReason::time_limit);
  try {
    // It may have announced its first since the last look.
    if (is_polite && asked_ == KillReason::none && !could_save()) gather(FolderWatch::When::running);
    if (is_polite && could_save()) ask_to_stop(ordered.reason);
  } catch (const Error&) {
    return ordered.for_one_that_cannot_save();
  }
  // One that saves on SIGTERM needs what time is left for that. To any other it would only do harm.
  if (ordered.is_hurried && asked_ != KillReason::none && !std::exchange(has_hurried_, true) &&
      around_.catches_sigterm()) {
    end_at_ = std::min(end_at_, around_.now() + kTimeToSeeStopFile);
  }
  if (ordered.reason != KillReason::none && !ordered.only_to_save && !(is_polite && could_save())) {
    return ordered;
  }
  return around_.now() >= end_at_ ? TerminationRequest{asked_} : TerminationRequest{};
}

void TrainingTracker::finish(AttemptResult& result) {
  const bool succeeded = result.succeeded();
  for (gather(succeeded ? FolderWatch::When::succeeded : FolderWatch::When::ended_badly); sealing_.valid();) {
    while (sealing_.wait_for(kLatestLook) == std::future_status::timeout) around_.poll_coordinator();
    commit_sealed();
    gather(FolderWatch::When::ended_badly);
  }
  report_marks();
  if (asked_ != KillReason::none || pause_step_ > 0) worker_.files().remove(files_.stop_file());
  if (given_) result.start_up = std::min(start_up_.value_or(result.duration()), result.duration());
  result.could_save = could_save();
  result.started_over = progress_.has_started_over() || has_saved_old_step_;
  result.add_note(refusal_);
  if (saved_step_ < 0) result.add_note(tidy_line(watch_.describe_misses()));
  if (result.started_over) {
    result.add_note(
        fmt::format("it started again from step 0, though it was given a checkpoint: step {}", given_->step));
  }

  const int64_t reached = std::max(progress_.highest_step(), saved_step_);
  if (result.killed != KillReason::none || (succeeded && is_complete(reached))) return;
  if (succeeded && has_pause_point()) {
    result.killed = KillReason::pause;
  } else if (asked_ != KillReason::none && asked_ != KillReason::pause) {
    result.killed = asked_;
  } else if (succeeded && budget_.stop_step > 0 && reached >= budget_.stop_step && budget_.steps > 0) {
    result.declared = has_disk_failed_ ? Status::interrupted : Status::failed;
    result.evidence = fmt::format(
        "it exited at its stop step, {}, with no checkpoint of that step to go on from", budget_.stop_step);
  } else if (succeeded && progress_.has_steps() && budget_.steps - reached > progress_.widest_gap()) {
    // Lightning, for one, exits 0 on a SIGTERM. A script that reports now and then may fall short by that
    // much.
    result.add_note(fmt::format("it exited 0 at step {} of {}", reached, budget_.steps));
  }
}

}  // namespace onward
