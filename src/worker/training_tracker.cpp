#include "worker/training_tracker.h"

#include <algorithm>

#include "base/path.h"
#include "base/shell_quote.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

using std::chrono::milliseconds;

constexpr Duration kMinPollInterval = milliseconds(5);
constexpr Duration kMaxPollInterval = milliseconds(200);
// This is just over the usual interval of telemetry, so that a quiet worker wakes once for both.
constexpr Duration kPollIntervalWithoutCheckpoints = milliseconds(1100);
// A script that obeys the stop file gets this long after its checkpoint to exit by itself.
constexpr Duration kTimeToExit = milliseconds(2000);
constexpr Duration kTimeToSeeStopFile = milliseconds(500);

}  // namespace

TrainingTracker::TrainingTracker(const Task& task, const AttemptFiles& files, const Checkpoint* resume_from,
                                 Worker& worker, Runtime runtime)
    : launch_spec_(task.builder->launch_spec()),
      rules_(launch_spec_.checkpoints),
      budget_(task.order.budget),
      files_(files),
      resume_from_(resume_from),
      worker_(worker),
      runtime_(std::move(runtime)),
      sources_(open_metric_sources(worker.files(), launch_spec_, files,
                                   task.order.allocation.needs.world_size(),
                                   resume_from ? resume_from->step : 0)),
      progress_(resume_from ? resume_from->step : 0),
      watch_(rules_, files.checkpoint_dir(), task.order.allocation.needs.world_size()),
      began_(runtime_.now()),
      next_poll_(began_ + (could_save() || task.builder->mentions("checkpoint_dir") ? kMinPollInterval
                                                                                    : kMaxPollInterval)) {}

void TrainingTracker::read_new(FolderWatch::Phase phase) {
  std::vector<Announcement> found;
  for (const auto& source : sources_) {
    source->read(phase != FolderWatch::Phase::running,
                 [&](const LiveSample& sample) { progress_.add(sample, found); });
  }
  const size_t first_watched = found.size();
  watch_.poll(phase, runtime_.now(), found);
  if (resume_from_ && found.size() > first_watched) {
    // After a resume, Lightning first saves the step that it has loaded.
    const Announcement& first = found[first_watched];
    has_saved_old_step_ =
        has_saved_old_step_ || first.step < resume_from_->step + (first.path.ends_with(".ckpt") ? 0 : 1);
  }
  if (!start_up_ && (progress_.has_steps() || !found.empty())) start_up_ = runtime_.now() - began_;
  has_announced_ = has_announced_ || !found.empty();
  for (const Announcement& one : found) {
    if (one.step < announced_step_) {
      refuse(one.path,
             fmt::format("its step, {}, is before that of the last, {}", one.step, announced_step_));
    } else if (!one.has_step && budget_.steps > 0) {
      refuse(one.path, "its line has no \"step\"");
    } else {
      waiting_.push_back({one, {one.path, announced_step_ = one.step, runtime_.now() - began_}});
    }
  }
  if (waiting_.empty() || sealing_.valid()) return;
  sealing_ = std::async(runtime_.syncing, [this, batch = std::exchange(waiting_, {})]() mutable {
    for (PendingCheckpoint& pending : batch) seal(pending);
    return batch;
  });
}

// This runs on the syncing thread.
void TrainingTracker::seal(PendingCheckpoint& pending) const {
  const Announcement& announced = pending.announcement;
  const std::string folder = files_.checkpoint_dir();
  try {
    // The metrics are synced first, so that a checkpoint never outlasts the steps that led to it.
    for (const auto& source : sources_) source->sync();
    Checkpoint sealed = seal_checkpoint(
        worker_.files(), worker_.layout(), folder,
        announced.needs_copy ? preserve_checkpoint(folder, announced.path, announced.step) : announced.path);
    pending.checkpoint.path = std::move(sealed.path);
    pending.checkpoint.files = std::move(sealed.files);
  } catch (const Error& error) {
    pending.refusal = error;
  }
}

void TrainingTracker::refuse(const std::string& path, const std::string& why) {
  if (refusal_.empty()) {
    refusal_ = tidy_line(fmt::format("its checkpoint was refused: {}: {}", shell_quote(path), why));
  }
}

void TrainingTracker::commit_sealed() {
  for (auto& [announced, checkpoint, refusal] : sealing_.get()) {
    // The script may have replaced a watched checkpoint with its next one meanwhile.
    if (refusal && announced.is_watched &&
        (!worker_.files().inspect(join_path(files_.checkpoint_dir(), announced.path)) ||
         (announced.needs_copy && refusal->code() != ExitCode::cannot_go_on))) {
      continue;
    }
    if (refusal) {
      refuse(checkpoint.path, refusal->what());
      has_disk_failed_ = has_disk_failed_ || refusal->code() == ExitCode::cannot_go_on;
      continue;
    }
    saved_step_ = checkpoint.step;
    is_saved_by_lightning_ = checkpoint.may_be_scored_a_step_early();
    has_saved_since_request_ = checkpoint.elapsed > stop_requested_after_;
    // The score is reported first, so that the coordinator can rank the checkpoint as soon as it learns of
    // it.
    report_marks();
    worker_.report_saved(std::move(checkpoint));
  }
  runtime_.poll_coordinator();
}

// Under PBT, reports the score at each checkpoint. Under ASHA, reports the first score at or past each rung.
void TrainingTracker::report_marks() {
  std::map<int64_t, double>& scores = progress_.scores();
  const int64_t had = marked_step_;
  if (launch_spec_.interval > 0) {
    const int64_t step = saved_step_ - (is_saved_by_lightning_ && !scores.contains(saved_step_) ? 1 : 0);
    if (saved_step_ > marked_step_ && scores.contains(step)) {
      worker_.report_mark({marked_step_ = saved_step_, scores.at(step)});
    }
    scores.erase(scores.begin(), scores.lower_bound(step));
  } else {
    for (const auto& [step, score] : std::exchange(scores, {})) {
      const auto beyond = std::ranges::upper_bound(launch_spec_.rungs, step);
      if (beyond != launch_spec_.rungs.begin() && beyond[-1] > marked_step_ && !is_complete(step)) {
        worker_.report_mark({marked_step_ = beyond[-1], score});
      }
    }
  }
  if (marked_step_ != had) runtime_.poll_coordinator();
}

void TrainingTracker::consider_pause() {
  const int64_t reached = std::max(progress_.highest_step(), saved_step_);
  if (is_complete(reached)) return;
  if (budget_.stop_step > 0 && reached >= budget_.stop_step) return request_stop(KillReason::pause);
  // A PBT member with no stop step that passes a ranking without any checkpoint may be a script that saves
  // only on request, so it gets the stop file. If it ignores that, it keeps running.
  const int64_t ranking = launch_spec_.interval > 0 && budget_.stop_step == 0 && !has_announced_
                              ? launch_spec_.next_ranking(resume_from_ ? resume_from_->step : 0)
                              : 0;
  if (ranking == 0 || reached <= ranking || pause_step_ > 0) return;
  pause_step_ = ranking;
  worker_.files().overwrite(files_.stop_file(), "");
}

void TrainingTracker::poll(Instant now) {
  polled_at_ = now;
  if (now < next_poll_ - slack_) return;
  try {
    if (sealing_.valid() && sealing_.wait_for(Duration()) != std::future_status::timeout) commit_sealed();
    read_new(FolderWatch::Phase::running);
    report_marks();
    consider_pause();
  } catch (const Error&) {
    // A disk error is no reason to end the trial, and the disk may be back by the next poll.
  }
  const bool can_end = stop_reason_ == KillReason::pause
                           ? has_pause_point()
                           : has_saved_since_request_ && !is_complete(saved_step_);
  // A script that obeys the stop file may report one more step before it sees the file. One that has already
  // passed its stop step gets no such allowance.
  const bool keeps_training =
      progress_.highest_step() >
      saved_step_ + (stop_reason_ == KillReason::pause && saved_step_ > pause_step_ + 1 ? 0 : 1);
  if (can_end && !sealing_.valid()) {
    end_at_ = std::min(end_at_, keeps_training ? now : now + kTimeToExit);
  }
  const Duration usual = could_save() || !launch_spec_.score.empty()
                             ? std::clamp((now - began_) / 50, kMinPollInterval, kMaxPollInterval)
                             : std::min(now - began_, kPollIntervalWithoutCheckpoints);
  next_poll_ = now + (stop_reason_ != KillReason::none ? 2 * kMinPollInterval
                      : sealing_.valid()               ? std::min(usual, 4 * kMinPollInterval)
                                                       : usual);
  slack_ = std::max<Duration>(next_poll_ - now - kMaxPollInterval, {});
}

void TrainingTracker::request_stop(KillReason reason) {
  if (stop_reason_ == reason || (stop_reason_ != KillReason::none && stop_reason_ != KillReason::pause)) {
    return;
  }
  // Checkpoints that are announced by now do not answer this request, however late they are committed.
  read_new(FolderWatch::Phase::running);
  stop_requested_after_ = runtime_.now() - began_;
  has_saved_since_request_ = false;
  stop_reason_ = reason;
  next_poll_ = runtime_.now();
  if (reason != KillReason::pause) end_at_ = std::min(end_at_, runtime_.now() + rules_.wait);
  worker_.files().overwrite(files_.stop_file(), "");
}

TerminationRequest TrainingTracker::adjust_termination(const TerminationRequest& ordered) {
  const bool is_graceful =
      !ordered.force && (ordered.reason == KillReason::stop || ordered.reason == KillReason::shutdown ||
                         ordered.reason == KillReason::time_limit);
  try {
    // The trial may have announced its first checkpoint since the last poll.
    if (is_graceful && stop_reason_ == KillReason::none && !could_save()) {
      read_new(FolderWatch::Phase::running);
    }
    if (is_graceful && could_save()) request_stop(ordered.reason);
  } catch (const Error&) {
    return ordered.unless_only_to_save();
  }
  // A script that saves on SIGTERM needs the remaining time for that. Any other would only be killed early.
  if (ordered.is_hurried && stop_reason_ != KillReason::none && !std::exchange(has_checked_sigterm_, true) &&
      runtime_.catches_sigterm()) {
    end_at_ = std::min(end_at_, runtime_.now() + kTimeToSeeStopFile);
  }
  if (ordered.reason != KillReason::none && !ordered.only_to_save && !(is_graceful && could_save())) {
    return ordered;
  }
  return runtime_.now() >= end_at_ ? TerminationRequest{stop_reason_} : TerminationRequest{};
}

std::string TrainingTracker::describe_missing_score() const {
  const std::string& name = launch_spec_.score;
  const std::optional<int64_t> step = progress_.last_scored_step();
  if (!step && progress_.has_score_without_step()) {
    return fmt::format(
        "its '{}' came with no step. Report it with a \"step\", or name the key that holds one under "
        "'collect', as in 'step: epoch'",
        name);
  }
  if (!step) return fmt::format("it reported no '{}' while it ran", name);
  if (launch_spec_.interval == 0) {
    return fmt::format(
        "it reported no '{}' from step {}, the first rung, until before its last step. Its last was at step "
        "{}",
        name, launch_spec_.rungs.front(), *step);
  }
  if (saved_step_ < 0) return "it announced no checkpoint, and PBT ranks members only at checkpoints";
  return fmt::format(
      "it reported no '{}' with the step of a checkpoint. Its last was at step {}, and its last checkpoint "
      "at step {}",
      name, *step, saved_step_);
}

void TrainingTracker::finish(AttemptResult& result) {
  const bool succeeded = result.succeeded();
  for (read_new(succeeded ? FolderWatch::Phase::succeeded : FolderWatch::Phase::ended_badly);
       sealing_.valid();) {
    while (sealing_.wait_for(kMaxPollInterval) == std::future_status::timeout) runtime_.poll_coordinator();
    commit_sealed();
    read_new(FolderWatch::Phase::ended_badly);
  }
  report_marks();
  if (stop_reason_ != KillReason::none || pause_step_ > 0) worker_.files().remove(files_.stop_file());
  if (resume_from_) result.start_up = std::min(start_up_.value_or(result.duration()), result.duration());
  result.could_save = could_save();
  result.started_over = progress_.has_started_over() || has_saved_old_step_;
  result.add_note(refusal_);
  if (saved_step_ < 0) result.add_note(tidy_line(watch_.describe_misses(succeeded)));
  if (result.started_over) {
    result.add_note(fmt::format("it started again from step 0, though it was given a checkpoint: step {}",
                                resume_from_->step));
  }

  const int64_t reached = std::max(progress_.highest_step(), saved_step_);
  // A member that pauses may yet be scored in a later turn, unless its scores have no steps at all.
  const bool has_had_its_chance =
      (succeeded && ((stop_reason_ == KillReason::none && pause_step_ == 0) || is_complete(reached))) ||
      (stop_reason_ == KillReason::pause && progress_.has_score_without_step() &&
       !progress_.last_scored_step());
  if (!launch_spec_.score.empty() && has_had_its_chance &&
      marked_step_ == (resume_from_ ? resume_from_->step : 0)) {
    result.score_problem = describe_missing_score();
  }
  if (result.killed != KillReason::none || (succeeded && is_complete(reached))) return;
  if (succeeded && has_pause_point()) {
    result.killed = KillReason::pause;
  } else if (stop_reason_ != KillReason::none && stop_reason_ != KillReason::pause) {
    result.killed = stop_reason_;
  } else if (succeeded && budget_.stop_step > 0 && reached >= budget_.stop_step && budget_.steps > 0) {
    result.declared = has_disk_failed_ ? Status::interrupted : Status::failed;
    result.evidence = fmt::format(
        "it exited at its stop step, {}, with no checkpoint of that step to resume from", budget_.stop_step);
  } else if (succeeded && progress_.has_steps() && budget_.steps - reached > progress_.widest_gap()) {
    // Some trainers, such as Lightning, exit 0 on SIGTERM. A script that reports only every few steps may
    // fall short of `steps` by that gap without having stopped early.
    result.add_note(fmt::format("it exited 0 at step {} of {}", reached, budget_.steps));
  }
}

}  // namespace onward
