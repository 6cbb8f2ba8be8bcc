#include "run/backend_registry.h"

#include <algorithm>
#include <iterator>

#include "backend/kubernetes/kubernetes_type.h"
#include "backend/local/local_type.h"
#include "backend/slurm/slurm_type.h"

namespace onward {

const std::vector<BackendType>& all_backend_types() {
  static const std::vector<BackendType> types{
      local_backend_type(),
      slurm_backend_type(),
      kubernetes_backend_type(),
  };
  return types;
}

Strings backend_names() {
  Strings names;
  for (const BackendType& type : all_backend_types()) names.push_back(type.name());
  return names;
}

void declare_backends_to_spec() {
  std::vector<BackendKey> keys;
  for (const BackendType& type : all_backend_types()) keys.push_back(type.key);
  declare_backends(std::move(keys));
}

std::unique_ptr<BackendConfig> configure_backend(const BackendRequest& request) {
  return std::ranges::find(all_backend_types(), request.spec.backend, &BackendType::name)->configure(request);
}

std::unique_ptr<BackendSet> open_backends(const RunFolder& run, const std::string& active,
                                          const BackendConfig* config, const PrintJobMessage& print) {
  auto backends = std::make_unique<BackendSet>(active);
  for (const BackendType& type : all_backend_types()) {
    backends->add(type.name(), config && type.name() == active ? config->make_backend(run, print)
                                                               : type.attach(run, print));
  }
  return backends;
}

JobListing list_jobs(const RunFolder& run) {
  JobListing all;
  for (const BackendType& type : all_backend_types()) {
    JobListing own = type.list_jobs(run);
    std::ranges::move(own.jobs, std::back_inserter(all.jobs));
    std::ranges::move(own.lines, std::back_inserter(all.lines));
  }
  return all;
}

}  // namespace onward
