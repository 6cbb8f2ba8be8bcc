#include "backend/kubernetes/kubernetes_type.h"

#include <algorithm>
#include <iterator>

#include "backend/kubernetes/job_list.h"
#include "backend/kubernetes/kubernetes_backend.h"
#include "backend/pilots/cluster_config.h"
#include "backend/pilots/job_name.h"
#include "backend/pilots/pilot_placer.h"

namespace onward {
namespace kubernetes {
namespace {

constexpr Duration kCommandTimeout = std::chrono::seconds(30);

std::unique_ptr<Kubectl> open_earlier_scope(const Scope& scope) {
  return std::make_unique<KubectlCommandLine>(Kubeconfig::read().localize(scope), nullptr, kCommandTimeout);
}

class Config final : public BackendConfig {
 public:
  Config(const BackendRequest& request, const Settings& settings)
      : manifest_(settings, request),
        scope_(settings),
        limits_{settings.max_pods, settings.start_timeout, grace_period_of(request.spec),
                request.spec.teardown_time()},
        max_jobs_(settings.max_pods.value_or(request.spec.parallel.value_or(kJobsByDefault))) {
    inventory = cluster_inventory(request.spec, settings.describe_hardware(), settings.gpu_memory_bytes);
    parallel = std::min(max_jobs_, request.spec.parallel.value_or(max_jobs_));
    parallel_in_words = "in up to " + count_of(parallel, "Kubernetes Job");
    submits_manifests = true;
    image = manifest_.image();
    if (!manifest_.is_mounted(request.directory)) {
      notes.push_back(fmt::format(
          "trials start in {}, which no volume holds, so they find there only what the image has.",
          request.directory));
    }
  }

  std::unique_ptr<Placer> make_placer(const State& state) const override {
    return std::make_unique<PilotPlacer>(state, PilotSettings{.backend = std::string(kBackendName),
                                                              .job_noun = "Kubernetes Job",
                                                              .terms = manifest_.terms(),
                                                              .max_jobs = max_jobs_,
                                                              .parallel = parallel,
                                                              .are_pods = true,
                                                              .max_nodes = limits_.max_pods});
  }

  std::unique_ptr<Backend> make_backend(const RunFolder& run, PrintJobMessage print) const override {
    const Scope own = Kubeconfig::read().complete(scope_);
    const auto open = [this, own](const Scope& scope) -> std::unique_ptr<Kubectl> {
      if (scope != own) return open_earlier_scope(scope);
      return std::make_unique<KubectlCommandLine>(scope, &manifest_, kCommandTimeout);
    };
    return std::make_unique<KubernetesBackend>(
        run, KubernetesBackend::Options{own, image, manifest_.terms(), salt_of_this_process(), limits_, open,
                                        std::move(print)});
  }

  Shape shape_for(const ResourceRequest& needs) const override { return Shape::of_pods(needs); }
  std::string submission_for(const Shape& shape) const override {
    if (const auto problem = limits_.describe_excess(shape)) throw bad_input("{}", *problem);
    return manifest_.example(shape);
  }

 private:
  JobManifest manifest_;
  Scope scope_;
  JobLimits limits_;
  uint32_t max_jobs_;
};

void check_section(const YamlNode& section, Strings& notes) {
  std::ranges::move(read_settings(section).notes, std::back_inserter(notes));
}

std::unique_ptr<BackendConfig> configure(const BackendRequest& request) {
  return std::make_unique<Config>(request, read_settings(request.spec.backend_settings));
}

std::unique_ptr<Backend> attach(const RunFolder& run, PrintJobMessage print) {
  return std::make_unique<KubernetesBackend>(
      run, KubernetesBackend::Options{.open_kubectl = open_earlier_scope, .print = std::move(print)});
}

}  // namespace
}  // namespace kubernetes

BackendType kubernetes_backend_type() {
  using namespace kubernetes;
  const KeyInfo section{std::string(kBackendName), settings_keys().type().schema,
                        "The pods of the Kubernetes back end"};
  return {
      {.info = section, .check = check_section, .is_remote = true}, configure, attach, kubernetes::list_jobs};
}

}  // namespace onward
