#include "backend/kubernetes/job_list.h"

#include "backend/kubernetes/kubernetes_backend.h"
#include "backend/pilots/job_status.h"

namespace onward::kubernetes {
namespace {

// Each Job's events cost a command, and Jobs mostly wait for the same thing.
constexpr int kMaxEventQueries = 3;

JobStatus status_of(const WorkerAdded& worker, const JobWithPods& job, KubectlCommandLine& kubectl,
                    int& event_queries) {
  const Pilot pilot = worker.as_pilot();
  JobStatus status{pilot.token, pilot.token, "RUNNING"};
  Strings nodes;
  for (const ListedPod& pod : job.pods) {
    if (!pod.node.empty()) add_unique(nodes, pod.node);
  }
  status.nodes = join(nodes, ",");
  if (job.has_finished_pod || !job.exists || std::ranges::any_of(job.pods, &ListedPod::is_ending)) {
    status.state = has_live_pod(job, 0) ? "COMPLETING" : "ENDED";
    status.reason = explain_ending(pilot.token, job, pilot.shape.nodes).value_or(WorkerEnding()).explanation;
    return status;
  }
  Wait wait = explain_wait(pilot.token, job, pilot.shape.nodes, {}, false);
  // A node reports that a pod runs only a moment after its pilot has.
  if (!worker.is_queued() || wait.stage == Wait::Stage::first_report) return status;
  if (!wait.object.empty() && ++event_queries <= kMaxEventQueries) {
    kubectl.list_events(wait.object);
    wait = explain_wait(pilot.token, job, pilot.shape.nodes,
                        parse_last_event(wait.object, kubectl.wait().out), false);
  }
  status.state = "PENDING";
  if (wait.kind != Wait::Kind::silence) status.reason = wait.words;
  return status;
}

void list_namespace(const Scope& scope, const std::vector<const WorkerAdded*>& workers, JobListing& listing) {
  std::set<std::string> folders;
  for (const WorkerAdded* worker : workers) folders.insert(worker->as_pilot().folder);
  KubectlCommandLine kubectl(Kubeconfig::read().localize(scope), nullptr, std::chrono::seconds(5));
  kubectl.list(folders);
  const auto jobs = parse_jobs(kubectl.wait().out);
  const bool has_answer = jobs && kubectl.wait().code == 0;
  if (!has_answer) listing.lines.push_back("Kubernetes does not answer: " + describe_failure(kubectl.wait()));
  int event_queries = 0;
  for (const WorkerAdded* worker : workers) {
    const Pilot pilot = worker->as_pilot();
    add_job_status(
        listing,
        jobs && has_answer && jobs->contains(pilot.token)
            ? status_of(*worker, jobs->at(pilot.token), kubectl, event_queries)
            : JobStatus{worker->job, pilot.token, state_of_unlisted(*worker, has_answer), "", worker->node},
        pilot.shape);
  }
}

}  // namespace

JobListing list_jobs(const RunFolder& run) {
  std::map<Scope, std::vector<const WorkerAdded*>> by_scope;
  for (const WorkerAdded* worker : first_worker_of_each_job(run, kBackendName)) {
    by_scope[scope_of(worker->as_pilot())].push_back(worker);
  }
  JobListing listing;
  for (const auto& [scope, workers] : by_scope) list_namespace(scope, workers, listing);
  return listing;
}

}  // namespace onward::kubernetes
