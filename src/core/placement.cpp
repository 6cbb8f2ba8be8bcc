#include "core/placement.h"

#include <set>
#include <utility>

#include "core/outcome.h"

namespace onward {

void Placement::take_out_of_use(const Gpu& gpu) {
  std::erase_if(capacity_.gpus, [&](const Gpu& offered) { return offered.is(gpu); });
}

std::optional<Wait> Placement::not_ready(const Job& job, Instant now) const {
  const auto held = held_back_.find(job.trial.id);
  if (held != held_back_.end() && now < held->second) return Wait::back_off;
  const Trial* trial = job.progress ? state_.find(job.trial.id) : nullptr;
  if (trial && waits_for_population_(*trial)) return Wait::population;
  const Trial* warmer = job.warmed_by ? state_.find(*job.warmed_by) : nullptr;
  if (warmer && warmer->is_assigned() && warmer->attempts.back().warming) return Wait::warm_up;
  return std::nullopt;
}

Alone Placement::isolation_of(const Job& job) const {
  if (job.runs_alone) return Alone::on_host;
  const Trial* trial = state_.find(job.trial.id);
  return trial ? isolation_for(*trial) : Alone::no;
}

std::vector<Verdict> Placement::judge(const std::map<uint64_t, Job>& waiting, Instant now,
                                      bool explain) const {
  size_t busy = state_.busy_workers();
  if (busy >= parallel_ && !explain) return {};
  Pool in_use(capacity_, busy - state_.holders().size());
  for (const uint32_t index : state_.holders()) {
    in_use.hold(state_.find(state_.workers()[index].open.front().trial)->attempts.back().grant());
  }
  Pool spoken_for = in_use;
  bool has_reserved = false;
  std::set<TrialId> yet_to_warm;
  std::vector<Verdict> verdicts;
  for (const auto& [place, job] : waiting) {
    if (busy >= parallel_ && !explain) break;
    const Alone alone = isolation_of(job);
    Verdict verdict{place, not_ready(job, now), spoken_for.choose(job.needs, alone)};
    if (job.warmed_by && yet_to_warm.contains(*job.warmed_by)) verdict.wait = Wait::warm_up;
    if (job.warmup > 0) yet_to_warm.insert(job.trial.id);
    if (!verdict.wait && spoken_for.obstacle(verdict.grant)) {
      verdict.wait = explain ? in_use.obstacle(in_use.choose(job.needs, alone)).value_or(Wait::earlier_trial)
                             : Wait::turn;
      if (!std::exchange(has_reserved, true)) spoken_for.hold(verdict.grant);
    }
    if (!verdict.wait && busy >= parallel_) verdict.wait = Wait::slot;
    if (!verdict.wait) {
      in_use.hold(verdict.grant);
      spoken_for.hold(verdict.grant);
      ++busy;
    }
    if (!verdict.wait || explain) verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

}  // namespace onward
