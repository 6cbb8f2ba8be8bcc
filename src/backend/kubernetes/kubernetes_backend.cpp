#include "backend/kubernetes/kubernetes_backend.h"

#include <algorithm>

#include "backend/pilots/job_name.h"
#include "store/copies.h"

namespace onward::kubernetes {

KubernetesBackend::KubernetesBackend(const RunFolder& run, Options options)
    : run_(run), options_(std::move(options)) {
  const Strings folders = run.files().list(run.layout().kubernetes_dir());
  for (uint32_t index = 0; index < run.state().workers().size(); ++index) {
    const WorkerState& worker = run.state().workers()[index];
    if (worker.added.backend_name() != kBackendName) continue;
    // The Job of a worker that is gone may yet have to be deleted. Those of a copied run are the original's.
    if ((!worker.gone || std::ranges::binary_search(folders, worker.added.worker)) &&
        !is_copy_of(run.files(), run.layout(), worker.added.as_pilot().folder)) {
      jobs_in(scope_of(worker.added.as_pilot())).adopt(index);
    }
  }
}

NamespaceJobs& KubernetesBackend::jobs_in(const Scope& scope) {
  if (const auto found = namespaces_.find(scope); found != namespaces_.end()) return found->second;
  return namespaces_.try_emplace(scope, run_, options_.open_kubectl(scope), options_.limits, options_.print)
      .first->second;
}

WorkerAdded KubernetesBackend::add_worker(const std::string& name, const WorkerRequest& request) {
  const Pilot pilot{.token = job_name(options_.salt, name),
                    .terms = options_.terms,
                    .shape = request.shape,
                    .folder = run_.layout().root(),
                    .context = options_.scope.context,
                    .namespace_name = options_.scope.namespace_name,
                    .image = options_.image};
  jobs_in(options_.scope)
      .add(pilot.token, static_cast<uint32_t>(run_.state().workers().size()), request.excluded_nodes);
  return {{}, name, pilot};
}

void KubernetesBackend::poll(Instant now) {
  for (auto& [scope, jobs] : namespaces_) jobs.poll(now);
}

WorkerHealth KubernetesBackend::probe(const WorkerState& worker) {
  const Pilot pilot = worker.added.as_pilot();
  const auto jobs = namespaces_.find(scope_of(pilot));
  if (jobs != namespaces_.end() && jobs->second.has(pilot.token)) return jobs->second.probe(worker);
  return {Liveness::dead, {.explanation = "its Job belongs to the folder that this run was copied from"}};
}

// Kubernetes cannot end a pod on a node that is cut off, but the pilot may still read its orders.
void KubernetesBackend::clean_up_after(const WorkerAdded& worker) {
  append_to_log(run_.files(), run_.layout().orders(worker.worker), Order(LeaveOrder{.force = true}));
}

bool KubernetesBackend::is_cleaning_up(Instant now) const {
  return std::ranges::any_of(namespaces_,
                             [&](const auto& entry) { return entry.second.is_cleaning_up(now); });
}

std::optional<std::string> KubernetesBackend::close() {
  Strings messages;
  for (const auto& [scope, jobs] : namespaces_) {
    if (auto message = jobs.describe_left_behind()) messages.push_back(std::move(*message));
  }
  if (!messages.empty()) return join(messages, "\n");
  // A coordinator that was frozen and replaced must leave the files of its successor's pods alone.
  std::set<std::string> known;
  for (const WorkerState& worker : run_.state().workers()) known.insert(worker.added.worker);
  const auto is_of_successor = [&](const std::string& name) {
    return !known.contains(name) && run_.files().is_folder(run_.layout().pods_dir(name));
  };
  const std::string folder = run_.layout().kubernetes_dir();
  if (std::ranges::none_of(run_.files().list(folder), is_of_successor)) {
    remove_leftovers(run_.files(), folder);
  }
  return std::nullopt;
}

std::optional<std::string> KubernetesBackend::abandon() {
  Strings messages;
  for (auto& [scope, jobs] : namespaces_) {
    if (auto message = jobs.delete_all()) messages.push_back(std::move(*message));
  }
  return messages.empty() ? std::nullopt : std::optional(join(messages, "\n"));
}

}  // namespace onward::kubernetes
