#include "model/state.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/path.h"

namespace onward {
namespace {

void require(bool holds, TrialId trial, std::string_view otherwise) {
  if (!holds) throw cannot_go_on("trial {} {}.", to_string(trial), otherwise);
}

// Changes a trial's definition. Its earlier attempts keep the parameters that they ran with.
void redefine(Trial& trial, const TrialDef& def) {
  if (trial.def.params != def.params) {
    for (Attempt& attempt : trial.attempts) attempt.own_params = trial.params_of(attempt);
  }
  trial.def = def;
}

// Applies an edit of a trial's first parameters, from `was` to `now`, to the `params` that PBT has given it
// since. A value that PBT has changed stays as it is.
void carry_edit(const TrialDef& was, const TrialDef& now, std::string& params) {
  if (params.empty()) return;
  const Fields before = unpack_params(was.params);
  const Fields after = unpack_params(now.params);
  Fields own = unpack_params(params);
  std::erase_if(own,
                [&](const Field& f) { return find_field(before, f.name) && !find_field(after, f.name); });
  for (const auto& [name, value] : after) {
    const Value* old = find_field(before, name);
    const Value* present = find_field(own, name);
    if (!present || (old && old->canonical() == present->canonical())) set_field(own, name, value);
  }
  params = pack_params(own);
}

}  // namespace

void State::apply(const Event& event) {
  std::visit([this](const auto& specific) { on(specific); }, event);
}

void State::touch_all_workers() {
  for (uint32_t index = 0; index < workers_.size(); ++index) touched_workers_.insert(index);
}

std::vector<const Trial*> State::running() const {
  std::vector<const Trial*> running;
  for (const auto& [name, index] : live_workers_) {
    for (const Assignment& assignment : workers_[index].open) {
      if (const Trial* trial = find(assignment.trial); trial->status == Status::running) {
        running.push_back(trial);
      }
    }
  }
  return running;
}

std::vector<uint32_t> State::idle_services() const {
  std::vector<uint32_t> indexes;
  for (const uint32_t index : with_services_) {
    if (workers_[index].open.empty()) indexes.push_back(index);
  }
  return indexes;
}

const std::string& State::accelerator_of(const Attempt& attempt) const {
  const std::string& allocated = attempt.allocation().accelerator_model;
  return allocated.empty() ? worker_of(attempt).accelerator_model : allocated;
}

const GitState& State::git_of(const Trial& trial, const Attempt& attempt) const {
  const RunStarted& start = starts_[attempt.start].record;
  const Checkout* checkout =
      start.checkouts.empty() ? nullptr : start.checkout_for(unpack_params(trial.params_of(attempt)));
  return checkout ? *checkout : git_states_[attempt.git];
}

std::pair<const Trial*, const Attempt*> State::maker_of(const CommittedCheckpoint& save) const {
  // --keep-results may have renamed the trial, and another may have taken its old id, so each is searched.
  std::vector<TrialId> ids{save.filed_trial};
  for (size_t i = 0; i < ids.size(); ++i) {
    if (const auto later = renamed_.find(ids[i]); later != renamed_.end()) {
      for (const TrialId id : later->second) {
        if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
      }
    }
    const Trial* trial = find(ids[i]);
    if (!trial) continue;
    // --keep-results can only move an attempt to a later place than its number.
    const size_t earliest = std::min<size_t>(save.filed_number - 1, trial->attempts.size());
    for (const Attempt& attempt : std::span(trial->attempts).subspan(earliest)) {
      if (attempt.has_made(save)) return {trial, &attempt};
    }
  }
  return {};
}

bool State::needs_path(const std::string& path) const {
  const auto inside = checkpoint_paths_.lower_bound(path + "/");
  if (inside != checkpoint_paths_.end() && is_under(*inside, path)) return true;
  for (std::string around = path; contains(around, "/"); around.erase(around.rfind('/'))) {
    if (checkpoint_paths_.contains(around)) return true;
  }
  return false;
}

void State::drop_checkpoints(Trial& trial, const std::function<bool(const CommittedCheckpoint&)>& which) {
  std::erase_if(trial.checkpoints, [&](const CheckpointPtr& save) {
    if (!which(*save)) return false;
    checkpoint_paths_.erase(checkpoint_paths_.find(save->path));
    return true;
  });
}

Trial& State::define(const TrialDef& def) {
  Trial& trial = trials_.find_or_add(def.id);
  // A trial whose parameters PBT has changed keeps its first definition, which its id comes from.
  if (trial.tuning().params.empty()) redefine(trial, def);
  return trial;
}

Trial& State::known_trial(TrialId id) {
  Trial* trial = trials_.find(id);
  if (!trial) throw cannot_go_on("trial {} is unknown.", to_string(id));
  return *trial;
}

Trial& State::assigned_trial(TrialId id) {
  Trial& trial = known_trial(id);
  require(trial.is_assigned(), id, "has no open attempt");
  return trial;
}

uint32_t State::live_worker(const std::string& name) const {
  const auto found = live_workers_.find(name);
  if (found == live_workers_.end()) throw cannot_go_on("worker {} is unknown or gone.", name);
  return found->second;
}

void State::set_status(Trial& trial, Status status, std::string reason) {
  require(!trial.is_assigned() && !starts_.empty(), trial.def.id,
          "is given a status while it is assigned, or before the run has started");
  trial.status = status;
  trial.reason = std::move(reason);
  trial.decided_at_start = static_cast<uint32_t>(starts_.size() - 1);
}

void State::close_assignment(Trial& trial, Status status) {
  const uint32_t index = trial.attempts.back().worker;
  std::deque<Assignment>& open = workers_[index].open;
  open.erase(std::ranges::find(open, trial.def.id, &Assignment::trial));
  touched_workers_.insert(index);
  if (open.empty()) {
    --busy_workers_;
    holders_.erase(index);
  }
  trial.status = status;
  if (trial.tuned) {
    trial.tuned->halt.reset();
    apply_clone(trial);
  }
  if (std::exchange(trial.cancelling, false) && !is_finished(status)) on(Cancelled{trial.def});
}

void State::on(const Assigned& event) {
  Trial& trial = define(event.trial);
  require((trial.status == Status::pending || trial.status == Status::paused) && !trial.is_assigned(),
          trial.def.id, "is not free to be assigned");
  require(event.attempt == trial.attempts.size() + 1 && !starts_.empty(), trial.def.id,
          "has an attempt out of order");
  const uint32_t index = live_worker(event.worker);
  busy_workers_ += workers_[index].open.empty() ? 1 : 0;
  if (!event.allocation.empty()) holders_.insert(index);
  workers_[index].open.push_back({event.ticket, trial.def.id});
  workers_[index].last_ticket = event.ticket;
  // `steps` may have been lowered again since the trial was extended.
  trial.extended_to = std::min(trial.extended_to, event.budget.steps);
  trial.attempts.push_back(
      {.filed_trial = trial.def.id,
       .filed_number = event.attempt,
       .worker = index,
       .start = static_cast<uint32_t>(starts_.size() - 1),
       .git = static_cast<uint32_t>(git_states_.size() - 1),
       .retries = event.retries,
       .warming = event.warmup > 0,
       .own_params = event.trial.params == trial.def.params ? std::string() : event.trial.params,
       .held = event.allocation.empty() ? nullptr : std::make_shared<const Allocation>(event.allocation),
       .budget = event.budget,
       .given = trial.checkpoints.empty() ? nullptr : trial.checkpoints.back()});
}

void State::on(const Started& event) {
  Trial& trial = assigned_trial(event.trial);
  trial.status = trial.attempts.back().status = Status::running;
  trial.attempts.back().result.started_at = event.at;
}

void State::on(const Saved& event) {
  Trial& trial = assigned_trial(event.trial);
  Attempt& attempt = trial.attempts.back();
  // A checkpoint that is saved to the same path as an earlier one replaces it.
  drop_checkpoints(trial,
                   [&](const CommittedCheckpoint& save) { return save.path == event.checkpoint.path; });
  trial.checkpoints.push_back(std::make_shared<const CommittedCheckpoint>(
      CommittedCheckpoint{event.checkpoint, attempt.filed_trial, attempt.filed_number, attempt.worker}));
  checkpoint_paths_.insert(event.checkpoint.path);
  ++attempt.saves;
  attempt.highest_saved = std::max(attempt.highest_saved, event.checkpoint.step);
}

void State::on(const Discarded& event) {
  constexpr size_t kMaxRemembered = 256;
  Trial& trial = known_trial(event.trial);
  drop_checkpoints(trial, [&](const CommittedCheckpoint& save) { return save.path == event.path; });
  if (event.damaged.empty()) {
    lately_discarded_.push_back(event.path);
    if (lately_discarded_.size() > kMaxRemembered) lately_discarded_.pop_front();
    return;
  }
  Attempt& attempt = assigned_trial(event.trial).attempts.back();
  attempt.damage.edit().push_back(event.damaged);
  attempt.given = trial.checkpoints.empty() ? nullptr : trial.checkpoints.back();
}

void State::on(const Extended& event) {
  Trial& trial = known_trial(event.trial);
  trial.extended_to = event.steps;
  if (!trial.is_assigned()) on(Reopened{event.trial});
}

void State::on(const Warmed& event) { assigned_trial(event.trial).attempts.back().warming = false; }

void State::on(const Released& event) {
  Trial& trial = assigned_trial(event.trial);
  trial.attempts.back().status = Status::interrupted;
  close_assignment(trial, Status::pending);
  trial.attempts.pop_back();
}

void State::on(const Ended& event) {
  Trial& trial = assigned_trial(event.trial);
  require(event.attempt == trial.attempts.size(), event.trial, "has an outcome for another attempt");
  Attempt& attempt = trial.attempts.back();
  attempt.status = event.status;
  attempt.warming = false;
  attempt.result = event.result;
  workers_[attempt.worker].service_allocation =
      event.result.keeps_service ? attempt.allocation() : Allocation();
  with_services_.erase(attempt.worker);
  if (event.result.keeps_service) with_services_.insert(attempt.worker);
  trial.extended_to = 0;
  close_assignment(trial, event.trial_status);
}

void State::on(const TeardownFailed& event) {
  Trial& trial = known_trial(event.trial);
  require(trial.is_done() && trial.latest(), event.trial,
          "has no finished attempt whose teardown could fail");
  Attempt& attempt = trial.attempts.back();
  trial.status = attempt.status = Status::failed;
  attempt.result.declared = Status::failed;
  attempt.result.evidence = event.evidence;
  if (trial.tuned) trial.tuned->score.reset();
}

void State::on(const Skipped& event) { set_status(define(event.trial), Status::skipped, event.reason); }

void State::on(const Cancelled& event) {
  Trial& trial = define(event.trial);
  trial.cancelling = trial.is_assigned();
  if (!trial.cancelling) set_status(trial, Status::cancelled, "cancelled while it was pending");
}

void State::on(const Reopened& event) {
  Trial& trial = known_trial(event.trial);
  require(!trial.is_assigned(), event.trial, "cannot be reopened while it is assigned");
  trial.status = Status::pending;
  trial.reopened_at = static_cast<uint32_t>(trial.attempts.size());
  trial.reason = {};
  if (trial.tuned) trial.tuned->score.reset();
  if (!event.from_scratch) return;
  trial.tuned.reset();
  trial.superseded = trial.reopened_at;
  drop_checkpoints(trial, [](const CommittedCheckpoint&) { return true; });
}

void State::on(const Kept& event) {
  Trial kept = std::exchange(known_trial(event.was), {});
  trials_.forget(event.was);
  Trial& trial = define(event.trial);
  require(!trial.is_assigned(), event.was, "cannot be kept");
  if (kept.is_assigned()) {
    std::ranges::find(workers_[kept.attempts.back().worker].open, event.was, &Assignment::trial)->trial =
        event.trial.id;
  }
  // Any attempts that already ran under the new id become superseded history.
  drop_checkpoints(trial, [](const CommittedCheckpoint&) { return true; });
  renamed_[event.was].push_back(event.trial.id);
  for (const Attempt& attempt : kept.attempts) workers_[attempt.worker].has_moved_attempt = true;
  if (kept.tuned) {
    carry_edit(kept.def, event.trial, kept.tuned->params);
    if (kept.tuned->clone) carry_edit(kept.def, event.trial, kept.tuned->clone->params);
  }
  redefine(kept, event.trial);
  kept.superseded += static_cast<uint32_t>(trial.attempts.size());
  kept.reopened_at += static_cast<uint32_t>(trial.attempts.size());
  kept.attempts.insert(kept.attempts.begin(), trial.attempts.begin(), trial.attempts.end());
  trial = std::move(kept);
}

void State::on(const WorkerAdded& event) {
  live_workers_[event.worker] = static_cast<uint32_t>(workers_.size());
  touched_workers_.insert(static_cast<uint32_t>(workers_.size()));
  workers_.push_back({event});
}

void State::on(const WorkerArrived& event) {
  static_cast<WorkerLocation&>(workers_[live_worker(event.worker)].added) = event.location;
}

void State::on(const WorkerLeaving& event) {
  workers_[live_worker(event.worker)].leaving = true;
  touched_workers_.insert(live_worker(event.worker));
}

void State::on(const WorkerGone& event) {
  WorkerState& worker = workers_[live_worker(event.worker)];
  if (!worker.open.empty()) {
    throw cannot_go_on("worker {} is gone, but still has an assignment.", event.worker);
  }
  worker.gone = true;
  with_services_.erase(live_worker(event.worker));
  touched_workers_.insert(live_worker(event.worker));
  live_workers_.erase(event.worker);
}

void State::on(const SpecRecorded& event) { specs_.push_back(event.source); }

void State::on(const RunStarted& event) {
  if (specs_.empty()) throw cannot_go_on("the run starts with no spec.");
  starts_.push_back({event, specs_.size() - 1});
  git_states_.push_back(event);
}

}  // namespace onward
