#pragma once

#include "backend/kubernetes/namespace_jobs.h"

namespace onward::kubernetes {

// Runs workers as the pods of Kubernetes Jobs. New Jobs go to one namespace, but those of earlier starts may
// be in others, so it has a NamespaceJobs for each.
//
// The run must outlive it, and only the coordinator's thread may call it.
class KubernetesBackend final : public Backend {
 public:
  struct Options {
    Scope scope;  // Where new Jobs go.
    std::string image;
    uint64_t terms = 0;  // Their Pilot::terms.
    uint64_t salt = 0;   // See job_name().
    JobLimits limits;
    std::function<std::unique_ptr<Kubectl>(const Scope&)> open_kubectl;
    PrintJobMessage print;
  };

  // The constructor takes over the Jobs of earlier coordinators.
  KubernetesBackend(const RunFolder& run, Options options);

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override;
  void poll(Instant now) override;
  bool is_cleaning_up(Instant now) const override;
  std::optional<std::string> close() override;
  std::optional<std::string> abandon() override;
  WorkerHealth probe(const WorkerState& worker) override;
  void clean_up_after(const WorkerAdded& worker) override;

 private:
  NamespaceJobs& jobs_in(const Scope& scope);

  const RunFolder& run_;
  Options options_;
  std::map<Scope, NamespaceJobs> namespaces_;
};

inline Scope scope_of(const Pilot& pilot) { return {pilot.context, pilot.namespace_name}; }

}  // namespace onward::kubernetes
