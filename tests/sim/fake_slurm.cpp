#include "fake_slurm.h"

#include "invariant.h"

namespace onward::sim {

bool FakeSlurm::Client::times_out() {
  const bool does = slurm_.context_.one_in(slurm_.timeout_odds);
  answer_ = does ? os::AsyncSubprocess::Result{1, "", "Socket timed out on send/recv operation"}
                 : os::AsyncSubprocess::Result{0};
  return does;
}

void FakeSlurm::Client::submit(const WorkerAdded& worker, const Strings& /*excluded_nodes*/) {
  Context& context = slurm_.context_;
  const bool is_unknown = times_out();
  if (is_unknown && context.one_in(3)) return;
  if (!is_unknown) answer_.out = std::to_string(slurm_.jobs.size());
  context.trace("job {} is for {}{}", slurm_.jobs.size(), worker.worker,
                is_unknown ? ", but sbatch times out" : "");
  slurm_.jobs.push_back({.name = worker.as_pilot().token,
                         .worker = worker.worker,
                         .changed_at = context.now + context.up_to(std::chrono::seconds(is_unknown ? 6 : 0)),
                         .is_shared = worker.as_pilot().shape.slots.is_shared()});
}

void FakeSlurm::Client::list(const std::set<uint32_t>& /*users*/) {
  if (times_out()) return;
  const Instant now = slurm_.context_.now;
  for (size_t id = 0; id < slurm_.jobs.size(); ++id) {
    const Job& job = slurm_.jobs[id];
    if (job.is_kubernetes || now < job.changed_at ||
        (!job.is_active() && now > job.changed_at + std::chrono::seconds(20))) {
      continue;
    }
    answer_.out +=
        fmt::format("{}|{}|{}||1:00|None|N/A|debug|normal|{}|\n", id, job.state, job.restarts, job.name);
  }
}

void FakeSlurm::Client::cancel(const Strings& ids) {
  if (times_out() && slurm_.context_.one_in(2)) return;
  for (const std::string& id : ids) {
    Job& job = slurm_.jobs.at(parse_integer(id).value_or(-1));
    check(!job.worker.empty(), "the job of another user was cancelled");
    job.is_cancelled = true;
  }
}

}  // namespace onward::sim
