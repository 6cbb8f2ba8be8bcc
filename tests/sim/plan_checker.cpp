#include "plan_checker.h"

#include <algorithm>

#include "invariant.h"
#include "user.h"

namespace onward::sim {
namespace {

// What a trial had before the start.
struct Snapshot {
  TrialDef def;
  Status status = Status::pending;
  bool is_done = false;
  bool is_assigned = false;
  size_t checkpoints = 0;
  int64_t steps = 0;  // of its last attempt
};

using Snapshots = std::map<TrialId, Snapshot>;

Snapshots take_snapshots(const State& state) {
  Snapshots all;
  for (const Trial& trial : state.trials()) {
    if (!state.find(trial.def.id)) continue;
    all[trial.def.id] = {trial.def,
                         trial.status,
                         trial.is_done(),
                         trial.is_assigned(),
                         trial.checkpoints.size(),
                         trial.attempts.empty() ? 0 : trial.attempts.back().budget.steps};
  }
  return all;
}

// Returns a key that is equal for the trials that --keep-results may take for each other.
std::string keep_key(Fields params, uint32_t repeat) {
  std::erase_if(params, [](const Field& param) { return param.name == kConstant; });
  return fmt::format("{} {}", Value::map(params).canonical(), repeat);
}

std::string keep_key(const TrialDef& trial) { return keep_key(unpack_params(trial.params), trial.repeat); }

// Returns the keys for which --keep-results must find a result. A running trial may be kept in its place.
std::set<std::string> keys_with_result(const Snapshots& trials) {
  std::set<std::string> keys;
  for (const auto& [id, trial] : trials) {
    if (trial.is_done) keys.insert(keep_key(trial.def));
  }
  for (const auto& [id, trial] : trials) {
    if (trial.is_assigned) keys.erase(keep_key(trial.def));
  }
  return keys;
}

// Carries the snapshots through the events that rename a trial or judge it anew.
void follow(const Event& event, const RunRequest& request, Snapshots& trials) {
  if (const auto* kept = std::get_if<Kept>(&event)) {
    const std::string id = to_string(kept->was);
    check(request.keep_results, "{} was kept without --keep-results", id);
    const Snapshot old = trials.extract(kept->was).mapped();
    check(keep_key(old.def) == keep_key(kept->trial), "{} was kept for another cell", id);
    trials[kept->trial.id] = old;
  }
  if (const auto* scored = std::get_if<Scored>(&event)) {
    trials.at(scored->trial).status = scored->status;
    trials.at(scored->trial).is_done = is_finished(scored->status);
  }
}

// Checks one trial that the run had before the start, and returns whether it was right to reopen it.
// `planned` is null if the spec no longer has the trial.
bool check_trial(const Snapshot& before, const Trial& after, const PlannedTrial* planned,
                 const RunRequest& request) {
  const bool may_reopen = before.is_done && planned;
  const bool is_redone = may_reopen && request.redo && matches_redo(*planned);
  const bool is_retried = may_reopen && std::ranges::count(request.retry, before.status) > 0;
  const bool is_extended =
      may_reopen && before.status == Status::ok && before.steps < planned->cell->scenario->steps;
  const std::string id = to_string(after.def.id);
  check(after.checkpoints.size() == (is_redone ? 0 : before.checkpoints),
        "a start left {} with {} of its {} checkpoints", id, after.checkpoints.size(), before.checkpoints);
  if (is_redone || is_retried || is_extended) {
    check(after.status == Status::pending, "{} was to run again, and is still {}", id, name_of(after.status));
    return true;
  }
  check(after.status == before.status, "{} was {}, and a start made it {} unasked", id,
        name_of(before.status), name_of(after.status));
  return false;
}

}  // namespace

void PlanChecker::check_id(const PlannedTrial& planned) {
  const std::string identity = fmt::format("{} {} {}", planned.cell->scenario->launch_spec.command.script,
                                           Value::map(planned.cell->params).canonical(), planned.repeat);
  check(id_by_identity_.try_emplace(identity, planned.id).first->second == planned.id,
        "an edit gave a new id to a trial that it did not change: {}", identity);
  check(identity_by_id_.try_emplace(planned.id, identity).first->second == identity,
        "a trial kept its id through an edit that changed it: {}", identity);
}

void PlanChecker::apply_and_check(RunPlan& plan, const RunRequest& request, RunFolder& run, Timestamp at) {
  Snapshots before = take_snapshots(run.state());
  std::set<std::string> to_keep = request.keep_results ? keys_with_result(before) : std::set<std::string>();
  const size_t collected = run.recorder().unwritten().size();
  plan.apply_to(run, at);
  for (const Event& event : std::span(run.recorder().unwritten()).subspan(collected)) {
    follow(event, request, before);
    // A point that is drawn again may be one that an earlier spec had, and it comes too late to be kept.
    if (std::holds_alternative<Suggested>(event)) to_keep.clear();
  }

  plan.selection.for_each([&](const PlannedTrial& planned) {
    check_id(planned);
    const auto old = before.extract(planned.id);
    check((old && old.mapped().is_done) || to_keep.empty() ||
              !to_keep.contains(keep_key(planned.cell->params, planned.repeat)),
          "--keep-results did not keep the result for {}", to_string(planned.id));
    if (old && check_trial(old.mapped(), *run.state().find(planned.id), &planned, request)) {
      reopened_.emplace(at, planned.id);
    }
  });
  for (const auto& [id, unselected] : before) {
    // A cell that is no finalist now may become one again, so its fresh seeds are reopened too.
    if ((request.redo || !request.retry.empty()) &&
        plan.spec.scenarios.front().is_confirming(unselected.def.repeat)) {
      reopened_.emplace(at, id);
    } else {
      check_trial(unselected, *run.state().find(id), nullptr, request);
    }
  }
}

}  // namespace onward::sim
