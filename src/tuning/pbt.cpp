#include "tuning/pbt.h"

#include <algorithm>

#include "spec/cells.h"
#include "tuning/pbt_choices.h"

namespace onward {
namespace {

int64_t step_of(const Trial& trial) { return trial.checkpoints.empty() ? 0 : trial.checkpoints.back()->step; }

// Returns whether the attempt was paused with no stop step and by no decision of the policy. That happens
// when a script saves only on being told to stop.
bool saved_only_when_asked(const Attempt& attempt) {
  return attempt.status == Status::paused && attempt.budget.stop_step == 0 && attempt.result.evidence.empty();
}

class PbtPolicy final : public TrialPolicy {
 public:
  PbtPolicy(const PolicyContext& context, const Pbt& rules)
      : scenario_(context.scenario),
        rules_(rules),
        capacity_(context.capacity),
        recorder_(context.recorder) {}

  // A member that has diverged is ended, and then judged by its last value.
  std::optional<StopVerdict> on_score(const Trial& /*trial*/, const StepScore& score) override {
    if (std::isfinite(score.value)) return std::nullopt;
    return StopVerdict{"its objective is not finite"};
  }
  bool shares_slots() const override { return true; }
  PolicyDecisions decide(const ActiveTrials& trials) override;
  bool holds_back(const Trial& trial) const override { return is_due(trial); }
  // A member that may well keep its slot gets no stop step, so that it does not pay for a restart.
  int64_t stop_step_for(const Trial* trial, bool others_wait) const override;

 private:
  // Returns whether the member has reached the step of its next ranking.
  bool is_due(const Trial& trial) const;
  std::optional<double> cost_of(const Trial& trial) const;
  void rank(const std::vector<const Trial*>& due, const std::vector<const Trial*>& members,
            PolicyDecisions& decisions);
  // Returns a mutation of the donor's parameters that the spec allows and the machine can run. If it finds
  // none, it returns them unchanged.
  std::string mutated(const std::string& donors, uint32_t repeat, Random& random) const;
  void halt(const Trial& trial, std::string reason, PolicyDecisions& decisions);

  const Scenario& scenario_;
  const Pbt& rules_;
  const Capacity& capacity_;
  EventRecorder& recorder_;
};

bool PbtPolicy::is_due(const Trial& trial) const {
  const int64_t step = step_of(trial);
  return !trial.tuning().halt && step >= scenario_.launch_spec.next_ranking(trial.tuning().ranked_at) &&
         step < scenario_.steps;
}

// A clone that has not run yet has its donor's checkpoint, whose score says nothing of its new parameters.
std::optional<double> PbtPolicy::cost_of(const Trial& trial) const {
  if (trial.checkpoints.empty() || trial.tuning().clone || step_of(trial) >= scenario_.steps) {
    return std::nullopt;
  }
  const CommittedCheckpoint& save = *trial.checkpoints.back();
  const auto score =
      recorder_.state().maker_of(save).first == &trial ? recorder_.state().score_at(save) : std::nullopt;
  if (!score || !std::isfinite(*score)) return std::nullopt;
  return scenario_.analysis.objective.value_or(Objective()).cost_of(*score);
}

int64_t PbtPolicy::stop_step_for(const Trial* trial, bool others_wait) const {
  const bool is_certain =
      rules_.sync || others_wait || (trial && std::ranges::any_of(trial->attempts, saved_only_when_asked));
  const int64_t next = scenario_.launch_spec.next_ranking(trial ? step_of(*trial) : 0);
  return is_certain && next < scenario_.steps ? next : 0;
}

void PbtPolicy::halt(const Trial& trial, std::string reason, PolicyDecisions& decisions) {
  if (!trial.is_assigned() || trial.tuning().halt) return;
  recorder_.record(Halted{trial.def.id, Status::paused, std::move(reason)});
  decisions.halted.push_back(trial.def.id);
}

void PbtPolicy::rank(const std::vector<const Trial*>& due, const std::vector<const Trial*>& members,
                     PolicyDecisions& decisions) {
  std::vector<const Trial*> scored;
  std::vector<MemberScore> scores;
  for (const Trial* member : members) {
    const auto cost = cost_of(*member);
    if (!cost) continue;
    scored.push_back(member);
    scores.push_back({*cost, step_of(*member)});
  }
  for (const Trial* member : due) {
    const int64_t since = member->tuning().ranked_at;
    const Ranked ranked{member->def.id, step_of(*member), scenario_.launch_spec.next_ranking(since), since};
    Random random(Hasher().add(static_cast<uint64_t>(member->def.id)).add(ranked.step).digest());
    const size_t position = std::ranges::find(scored, member) - scored.begin();
    const auto donor = choose_donor(scores, position, since, rules_, random);
    // A bad member that leads would otherwise never be replaced, so it stays due until a donor has caught up.
    const auto lagging = donor ? std::nullopt : choose_donor(scores, position, 0, rules_, random);
    if (lagging && scored[*lagging]->is_assigned()) continue;
    recorder_.record(ranked);
    decisions.changed.push_back(member->def.id);
    if (!donor) continue;

    const Trial& source = *scored[*donor];
    halt(*member, "to take after " + to_string(source.def.id), decisions);
    recorder_.record(Exploited{member->def.id, mutated(source.present_params(), member->def.repeat, random),
                               source.def.id, source.checkpoints.back()->path});
  }
}

std::string PbtPolicy::mutated(const std::string& donors, uint32_t repeat, Random& random) const {
  constexpr int kMaxTries = 100;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    Fields params = explore(unpack_params(donors), rules_, random);
    std::erase_if(params, [&](const Field& param) {
      return std::ranges::find(scenario_.grid.computed, param.name, &Computed::name) !=
             scenario_.grid.computed.end();
    });
    const Cell cell = make_cell(scenario_, params);
    if (!cell.is_excluded() && !cell.skip_rule(repeat, capacity_.gpu_memory_bytes()) &&
        !capacity_.shortfall(scenario_.resources.needs_of(cell.params))) {
      return pack_params(cell.params);
    }
  }
  return donors;
}

PolicyDecisions PbtPolicy::decide(const ActiveTrials& trials) {
  const State& state = recorder_.state();
  const bool has_free_slot = trials.has_free_slot;
  std::optional<int64_t> least_waiting;  // The step of the member that is next in the queue.
  if (!trials.waiting.empty()) {
    const Trial* first = state.find(trials.waiting.front());
    least_waiting = first ? step_of(*first) : 0;
  }
  std::vector<const Trial*> members;
  std::vector<const Trial*> due;
  bool ranks_waiting = rules_.sync;
  for (const auto* ids : {&trials.waiting, &trials.assigned}) {
    for (const TrialId id : *ids) {
      const Trial* trial = state.find(id);
      if (!trial) continue;
      members.push_back(trial);
      // Waiting members are ranked only when it is their turn, since by then the others have caught up.
      ranks_waiting = ranks_waiting || (!trial->is_assigned() && has_free_slot && is_due(*trial) &&
                                        step_of(*trial) == least_waiting);
      // A member that is about to pause is ranked when it has. One that runs on is ranked once its score is
      // in.
      const bool is_ready = !trial->is_assigned() || (trial->attempts.back().budget.stop_step == 0 &&
                                                      trial->attempts.back().saves > 0 && cost_of(*trial));
      if (is_due(*trial) && is_ready) due.push_back(trial);
    }
  }
  if (!ranks_waiting) std::erase_if(due, [](const Trial* member) { return !member->is_assigned(); });
  const bool are_all_due = due.size() == trials.waiting.size() + trials.assigned.size() && !trials.has_more;
  PolicyDecisions decisions;
  if (due.empty() || (rules_.sync && !are_all_due)) return decisions;
  std::ranges::sort(members, {}, [](const Trial* member) { return member->def.id; });
  rank(due, members, decisions);
  for (const Trial* member : due) {
    if (least_waiting && *least_waiting < step_of(*member) && !has_free_slot) {
      halt(*member, "to give its slot to a member that is behind", decisions);
    }
  }
  return decisions;
}

}  // namespace

std::unique_ptr<TrialPolicy> make_pbt(const PolicyContext& context) {
  return context.scenario.pbt ? std::make_unique<PbtPolicy>(context, *context.scenario.pbt) : nullptr;
}

}  // namespace onward
