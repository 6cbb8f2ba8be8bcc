#include "scheduler/jobs.h"

#include "diagnosis/outcome.h"

namespace onward {

Isolation isolation_of(const Job& job, const State& state) {
  if (job.runs_alone) return Isolation::on_host;
  const Trial* trial = state.find(job.trial.id);
  return trial ? isolation_for(*trial) : Isolation::no;
}

JobsInOrder::const_iterator job_for_service(const WorkerState& worker, const JobsInOrder& waiting,
                                            const State& state) {
  const Allocation& held = worker.service_allocation;
  // A pilot with one slot shares its batch job with nothing, so every trial is alone there.
  const bool is_alone = worker.added.pilot && !worker.added.pilot->shape.slots.is_shared();
  return std::ranges::find_if(waiting, [&](const auto& entry) {
    return entry.second.service == held.service &&
           (is_alone || isolation_of(entry.second, state) <= held.alone);
  });
}

}  // namespace onward
