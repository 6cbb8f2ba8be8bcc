// The functions of State that handle the events of searches, ASHA and PBT.

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "model/state.h"

namespace onward {
namespace {

TuningState& tuning_of(Trial& trial) {
  return *(trial.tuned ? trial.tuned : trial.tuned = std::make_unique<TuningState>());
}

// How far an attempt gets after losing at a rung depends on timing, so its later marks must not count.
void drop_marks_beyond(int64_t rung, Attempt& attempt) {
  std::erase_if(attempt.marks.edit(), [&](const StepScore& mark) { return mark.step > rung; });
}

}  // namespace

std::span<const Suggested> State::suggestions(uint64_t study) const {
  const auto found = suggestions_.find(study);
  return found == suggestions_.end() ? std::span<const Suggested>() : found->second;
}

const Shortlisted* State::shortlist(const std::string& scenario) const {
  const auto found = shortlists_.find(scenario);
  return found == shortlists_.end() ? nullptr : &found->second;
}

std::optional<double> State::score_at(const CommittedCheckpoint& save) const {
  const Attempt* maker = maker_of(save).second;
  if (!maker) return std::nullopt;
  const auto mark = std::find_if(maker->marks->rbegin(), maker->marks->rend(),
                                 [&](const StepScore& m) { return m.step == save.step; });
  return mark == maker->marks->rend() ? std::nullopt : std::optional(mark->value);
}

void State::on(const Suggested& event) {
  std::vector<Suggested>& all = suggestions_[event.study];
  if (event.index > all.size()) throw cannot_go_on("point {} of a search is out of order.", event.index);
  all.resize(std::max<size_t>(all.size(), event.index + 1));
  all[event.index] = event;
}

void State::on(const Marked& event) {
  assigned_trial(event.trial).attempts.back().marks.edit().push_back(event.mark);
}

void State::on(const Halted& event) {
  Trial& trial = assigned_trial(event.trial);
  tuning_of(trial).halt = event;
  if (event.rung > 0) drop_marks_beyond(event.rung, trial.attempts.back());
}

void State::on(const Scored& event) {
  Trial& trial = known_trial(event.trial);
  if (trial.is_assigned()) throw cannot_go_on("trial {} is scored while it runs.", to_string(event.trial));
  trial.status = event.status;
  tuning_of(trial).score = event;
  has_scores_ = true;
  if (event.rung == 0 || trial.attempts.empty()) return;
  Attempt& attempt = trial.attempts.back();
  drop_marks_beyond(event.rung, attempt);
  attempt.status = Status::stopped;
  attempt.result.killed = KillReason::cancel;
  attempt.result.evidence = event.evidence;
}

void State::on(const Ranked& event) { tuning_of(known_trial(event.trial)).ranked_at = event.step; }

void State::on(const Exploited& event) {
  Trial& trial = known_trial(event.trial);
  TuningState::Clone& clone = tuning_of(trial).clone.emplace(TuningState::Clone{event.params});
  if (event.donor) {
    const std::vector<CheckpointPtr>& offered = known_trial(*event.donor).checkpoints;
    const auto found =
        std::ranges::find_if(offered, [&](const CheckpointPtr& save) { return save->path == event.path; });
    if (found == offered.end()) {
      throw cannot_go_on("trial {} has no checkpoint {}.", to_string(*event.donor), event.path);
    }
    clone.from = *found;
    // The files are protected from now on, even if the donor discards the checkpoint.
    checkpoint_paths_.insert(event.path);
  }
  if (!trial.is_assigned()) apply_clone(trial);
}

void State::apply_clone(Trial& trial) {
  const auto clone = std::exchange(trial.tuned->clone, std::nullopt);
  if (!clone) return;
  // The member may have finished before it could be paused, and then the clone is dropped.
  if (is_finished(trial.status)) {
    if (clone->from) checkpoint_paths_.erase(checkpoint_paths_.find(clone->from->path));
    return;
  }
  trial.tuned->params = clone->params;
  if (!clone->from) return;
  trial.checkpoints.push_back(clone->from);
  trial.tuned->ranked_at = clone->from->step;
}

}  // namespace onward
