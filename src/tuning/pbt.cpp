#include "tuning/pbt.h"

#include <algorithm>

#include "spec/cells.h"
#include "tuning/pbt_choices.h"

namespace onward {
namespace {

int64_t step_of(const Trial& trial) { return trial.checkpoints.empty() ? 0 : trial.checkpoints.back()->step; }

// It was paused with no stop step and by no decision of ours, so the script saves only when it is told to
// stop.
bool had_to_be_asked(const Attempt& attempt) {
  return attempt.status == Status::paused && attempt.budget.stop_step == 0 && attempt.result.evidence.empty();
}

}  // namespace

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
      rules_.sync || others_wait || (trial && std::ranges::any_of(trial->attempts, had_to_be_asked));
  const int64_t next = scenario_.launch_spec.next_ranking(trial ? step_of(*trial) : 0);
  return is_certain && next < scenario_.steps ? next : 0;
}

void PbtPolicy::halt(const Trial& trial, std::string reason, Decisions& decisions) {
  if (!trial.is_assigned() || trial.tuning().halt) return;
  recorder_.record(Halted{trial.def.id, Status::paused, std::move(reason)});
  decisions.halted.push_back(trial.def.id);
}

void PbtPolicy::rank(const std::vector<const Trial*>& due, const std::vector<const Trial*>& members,
                     Decisions& decisions) {
  std::vector<const Trial*> scored;
  std::vector<MemberScore> standings;
  for (const Trial* member : members) {
    const auto cost = cost_of(*member);
    if (!cost) continue;
    scored.push_back(member);
    standings.push_back({*cost, step_of(*member)});
  }
  for (const Trial* member : due) {
    const int64_t since = member->tuning().ranked_at;
    const Ranked ranked{member->def.id, step_of(*member), scenario_.launch_spec.next_ranking(since), since};
    Random random(Hasher().add(static_cast<uint64_t>(member->def.id)).add(ranked.step).digest());
    const size_t position = std::ranges::find(scored, member) - scored.begin();
    const auto donor = choose_donor(standings, position, since, rules_, random);
    // A bad member that leads would otherwise never be replaced, so it stays due until a donor has caught up.
    const auto lagging = donor ? std::nullopt : choose_donor(standings, position, 0, rules_, random);
    if (lagging && scored[*lagging]->is_assigned()) continue;
    recorder_.record(ranked);
    decisions.changed.push_back(member->def.id);
    if (!donor) continue;

    const Trial& giver = *scored[*donor];
    halt(*member, "to take after " + to_string(giver.def.id), decisions);
    recorder_.record(Exploited{member->def.id, mutated(giver.present_params(), member->def.repeat, random),
                               giver.def.id, giver.checkpoints.back()->path});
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

PbtPolicy::Decisions PbtPolicy::decide(const JobQueue& queue, bool has_free_slot) {
  std::vector<const Trial*> members;
  std::vector<const Trial*> due;
  size_t count = 0;
  std::optional<int64_t> least_waiting;
  bool ranks_waiting = rules_.sync;
  for (const auto* jobs : {&queue.waiting(), &queue.in_flight()}) {
    for (const auto& [place, job] : *jobs) {
      if (job.trial.scenario != scenario_.name) continue;
      ++count;
      const Trial* trial = recorder_.state().find(job.trial.id);
      if (jobs == &queue.waiting() && !least_waiting) least_waiting = trial ? step_of(*trial) : 0;
      if (!trial) continue;
      members.push_back(trial);
      // Those that wait are ranked as late as can be, when it is their turn, since by then the others have
      // caught up.
      ranks_waiting = ranks_waiting || (!trial->is_assigned() && has_free_slot && is_due(*trial) &&
                                        step_of(*trial) == least_waiting);
      // One that is about to pause by itself is ranked when it has, and a running one once its score is in.
      const bool is_ready = !trial->is_assigned() || (trial->attempts.back().budget.stop_step == 0 &&
                                                      trial->attempts.back().saves > 0 && cost_of(*trial));
      if (is_due(*trial) && is_ready) due.push_back(trial);
    }
  }
  if (!ranks_waiting) std::erase_if(due, [](const Trial* member) { return !member->is_assigned(); });
  Decisions decisions;
  if (due.empty() || (rules_.sync && (due.size() < count || queue.has_more()))) return decisions;
  std::ranges::sort(members, {}, [](const Trial* member) { return member->def.id; });
  rank(due, members, decisions);
  for (const Trial* member : due) {
    if (least_waiting && *least_waiting < step_of(*member) && !has_free_slot) {
      halt(*member, "to give its slot to a member that is behind", decisions);
    }
  }
  return decisions;
}

}  // namespace onward
