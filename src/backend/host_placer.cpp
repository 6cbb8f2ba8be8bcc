#include "backend/host_placer.h"

#include <set>
#include <utility>

#include "diagnosis/outcome.h"

namespace onward {

void HostPlacer::take_out_of_use(const Gpu& gpu) {
  std::erase_if(capacity_.gpus, [&](const Gpu& offered) { return offered.is(gpu); });
}

std::optional<WaitReason> HostPlacer::not_ready(const Job& job, Instant now) const {
  const auto held = held_back_.find(job.trial.id);
  if (held != held_back_.end() && now < held->second) return WaitReason::back_off;
  const Trial* trial = job.progress ? state_.find(job.trial.id) : nullptr;
  if (trial && waits_for_population_(*trial)) return WaitReason::population;
  const Trial* warmer = job.warmed_by ? state_.find(*job.warmed_by) : nullptr;
  if (warmer && warmer->is_assigned() && warmer->attempts.back().warming) return WaitReason::warm_up;
  return std::nullopt;
}

Isolation HostPlacer::isolation_of(const Job& job) const {
  if (job.runs_alone) return Isolation::on_host;
  const Trial* trial = state_.find(job.trial.id);
  return trial ? isolation_for(*trial) : Isolation::no;
}

std::vector<Verdict> HostPlacer::judge(const std::map<uint64_t, Job>& waiting, Instant now,
                                       bool explain) const {
  size_t busy = state_.busy_workers();
  if (busy >= parallel_ && !explain) return {};
  ResourcePool in_use(capacity_, busy - state_.holders().size());
  for (const uint32_t index : state_.holders()) {
    in_use.hold(state_.find(state_.workers()[index].open.front().trial)->attempts.back().allocation());
  }
  ResourcePool spoken_for = in_use;
  bool has_reserved = false;
  std::set<TrialId> yet_to_warm;
  std::vector<Verdict> verdicts;
  for (const auto& [position, job] : waiting) {
    if (busy >= parallel_ && !explain) break;
    const Isolation alone = isolation_of(job);
    Verdict verdict{position, not_ready(job, now), spoken_for.choose(job.needs, alone)};
    if (job.warmed_by && yet_to_warm.contains(*job.warmed_by)) verdict.wait = WaitReason::warm_up;
    if (job.warmup > 0) yet_to_warm.insert(job.trial.id);
    if (!verdict.wait && spoken_for.obstacle(verdict.allocation)) {
      verdict.wait =
          explain ? in_use.obstacle(in_use.choose(job.needs, alone)).value_or(WaitReason::earlier_trial)
                  : WaitReason::turn;
      if (!std::exchange(has_reserved, true)) spoken_for.hold(verdict.allocation);
    }
    if (!verdict.wait && busy >= parallel_) verdict.wait = WaitReason::slot;
    if (!verdict.wait) {
      in_use.hold(verdict.allocation);
      spoken_for.hold(verdict.allocation);
      ++busy;
    }
    if (!verdict.wait || explain) verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

}  // namespace onward
