#include "backend/local/local_type.h"

#include <algorithm>

#include "backend/local/host_placer.h"
#include "backend/local/local_backend.h"
#include "hardware/cgroup.h"
#include "slurm/allocation.h"

namespace onward {
namespace {

bool any_scenario(const std::vector<const Scenario*>& scenarios, bool (Resources::*test)() const) {
  return std::ranges::any_of(scenarios,
                             [&](const Scenario* scenario) { return (scenario->resources.*test)(); });
}

class LocalConfig final : public BackendConfig {
 public:
  explicit LocalConfig(const BackendRequest& request) {
    const Spec& spec = request.spec;
    inventory = read_inventory(spec.cares_about_gpus());
    undeclared_run_alone = !spec.parallel && any_scenario(request.scenarios, &Resources::is_declared);
    parallel = spec.parallel.value_or(undeclared_run_alone ? inventory.capacity.cpu_limit : 1);
    if (parallel > 1) {
      parallel_in_words =
          fmt::format("{}{} at a time", spec.parallel ? "" : "as many as fit and at most ", parallel);
    }
    add_warnings(request);
  }

  std::unique_ptr<Placer> make_placer(const State& state) const override {
    return std::make_unique<HostPlacer>(state, inventory.capacity, parallel);
  }

  std::unique_ptr<Backend> make_backend(const RunFolder& run, PrintJobMessage /*print*/) const override {
    return std::make_unique<LocalBackend>(run.layout(), inventory.machine.accelerator_model);
  }

  void prepare_host(const std::vector<const Scenario*>& scenarios) const override {
    if (any_scenario(scenarios, &Resources::limits_memory)) make_room_for_memory_cgroups();
  }

 private:
  void add_warnings(const BackendRequest& request) {
    Strings& warnings = inventory.warnings;
    const std::string& problem = inventory.all_gpus.problem;
    if (!problem.empty() && any_scenario(request.scenarios, &Resources::may_take_gpus)) {
      warnings.push_back(
          problem + (inventory.capacity.gpus.empty()
                         ? ", and no GPU was found. If there are some, name them in CUDA_VISIBLE_DEVICES."
                         : ", so the GPUs' models are unknown and they have no telemetry."));
    }
    if (request.spec.skips_by_gpu_memory() && !inventory.capacity.gpu_memory_bytes()) {
      warnings.push_back(
          fmt::format("{} is unknown here, so no rule of skip_if that needs it holds.", kGpuMemoryName));
    }
    const auto has_limit = [](const Scenario* scenario) { return scenario->resources.limits_memory(); };
    if (const std::string note = describe_group_kill();
        !note.empty() && !std::ranges::all_of(request.scenarios, has_limit)) {
      notes.push_back(note);
    }
    const auto job = SlurmAllocation::current();
    if (job && job->nodes > 1 && !any_scenario(request.scenarios, &Resources::may_span_nodes)) {
      warnings.push_back(fmt::format(
          "job {} has {} nodes, but a trial leaves the first only with resources.nodes. To spread "
          "trials over nodes, use 'backend: slurm'.",
          job->id, job->nodes));
    }
  }
};

}  // namespace

BackendType local_backend_type() {
  return {.key = {{std::string(kLocalBackend)}},
          .configure = [](const BackendRequest& request) { return std::make_unique<LocalConfig>(request); },
          .attach = [](const RunFolder& run,
                       const PrintJobMessage&) { return std::make_unique<LocalBackend>(run.layout(), ""); }};
}

}  // namespace onward
