#include "scheduler/jobs.h"

#include "diagnosis/outcome.h"

namespace onward {

Isolation isolation_of(const Job& job, const State& state) {
  if (job.runs_alone) return Isolation::on_host;
  const Trial* trial = state.find(job.trial.id);
  return trial ? isolation_for(*trial) : Isolation::no;
}

}  // namespace onward
