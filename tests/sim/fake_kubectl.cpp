#include "fake_kubectl.h"

#include "invariant.h"

namespace onward::sim {
namespace {

std::string pod_object(const FakeSlurm::Job& job) {
  // The pod of a lost node is listed as running until it is deleted by force.
  const bool seems_to_run = job.state == "RUNNING" || job.state == "NODE_FAIL";
  const std::string state = seems_to_run             ? R"("running": {})"
                            : job.state == "PENDING" ? R"("waiting": {"reason": "ContainerCreating"})"
                            : job.state == "FAILED"
                                ? R"("terminated": {"exitCode": 137, "reason": "Error"})"
                                : R"("terminated": {"exitCode": 0, "reason": "Completed"})";
  return fmt::format(
      R"({{"kind": "Pod", "metadata": {{"name": "{0}", "labels": {{"batch.kubernetes.io/job-name": "{0}"}}{1}}},)"
      R"("spec": {{"nodeName": "{0}"}}, "status": {{"containerStatuses": [{{"name": "onward", "state": {{{2}}}}}]}}}})",
      job.name, job.is_cancelled ? R"(, "deletionTimestamp": "now", "deletionGracePeriodSeconds": 30)" : "",
      state);
}

}  // namespace

bool FakeKubectl::times_out() {
  const bool does = context_.one_in(cluster_.timeout_odds);
  answer_ = does ? kubernetes::Answer{1, "", "Unable to connect to the server: i/o timeout"}
                 : kubernetes::Answer{0};
  return does;
}

FakeSlurm::Job* FakeKubectl::find(const std::string& name) {
  const auto found = std::find_if(cluster_.jobs.rbegin(), cluster_.jobs.rend(),
                                  [&](const FakeSlurm::Job& job) { return job.name == name; });
  return found == cluster_.jobs.rend() ? nullptr : &*found;
}

void FakeKubectl::create_job(const WorkerAdded& worker, const Strings& /*excluded_nodes*/) {
  const bool is_unknown = times_out();
  if (is_unknown && context_.one_in(3)) return;
  if (const FakeSlurm::Job* job = find(worker.as_pilot().token)) {
    check(job->has_job_object, "a Job was created again after it was deleted");
    if (!is_unknown) answer_ = {1, "", "Error from server (AlreadyExists)"};
    return;
  }
  context_.trace("Job {} is for {}{}", cluster_.jobs.size(), worker.worker,
                 is_unknown ? ", but kubectl times out" : "");
  cluster_.jobs.push_back({.name = worker.as_pilot().token,
                           .worker = worker.worker,
                           .changed_at = context_.now,
                           .is_kubernetes = true,
                           .has_job_object = true,
                           .has_pod_object = true,
                           .is_of_replaced_coordinator = is_replaced_()});
}

void FakeKubectl::list(const std::set<std::string>& /*run_folders*/) {
  if (times_out()) return;
  // A deleted run in the same folder has left this one.
  Strings items{R"({"kind": "Job", "metadata": {"name": "onward-of-someone-else"}})"};
  for (const FakeSlurm::Job& job : cluster_.jobs) {
    if (job.has_job_object) {
      items.push_back(
          fmt::format(R"({{"kind": "Job", "metadata": {{"name": "{}"}}, "status": {{"failed": {}}}}})",
                      job.name, job.is_cancelled ? 1 : 0));
    }
    if (job.lists_pod()) items.push_back(pod_object(job));
  }
  answer_.out = fmt::format(R"({{"items": [{}]}})", join(items, ","));
}

void FakeKubectl::delete_jobs(const Strings& names) {
  if (times_out() && context_.one_in(2)) return;
  for (const std::string& name : names) {
    FakeSlurm::Job* job = find(name);
    check(job && job->is_kubernetes, "the Job of another run was deleted");
    job->has_job_object = false;
    job->is_cancelled = true;
  }
}

void FakeKubectl::force_delete_pods(const Strings& names) {
  if (times_out() && context_.one_in(2)) return;
  for (const std::string& name : names) {
    FakeSlurm::Job* job = find(name);
    check(job && !job->has_job_object, "a pod was deleted by force before its Job");
    job->has_pod_object = false;
  }
}

}  // namespace onward::sim
