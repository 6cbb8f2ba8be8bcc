#include "backend/local/local_type.h"

#include <algorithm>

#include "backend/local/host_placer.h"
#include "backend/local/local_backend.h"
#include "backend/local/local_settings.h"
#include "hardware/cgroup.h"
#include "slurm/allocation.h"

namespace onward {
namespace {

bool any_scenario(const std::vector<const Scenario*>& scenarios, bool (Resources::*test)() const) {
  return std::ranges::any_of(scenarios,
                             [&](const Scenario* scenario) { return (scenario->resources.*test)(); });
}

std::shared_ptr<SharingFolder> entry_for(const RunLayout& layout, bool reserves) {
  const std::optional<std::string> folder = sharing_folder_path();
  return folder ? std::make_shared<SharingFolder>(*folder, layout.root(), reserves) : nullptr;
}

// A run that starts no local worker is listed among the host's too.
std::unique_ptr<Backend> attach_local(const RunFolder& run, const PrintJobMessage& print) {
  const std::shared_ptr<SharingFolder> entry = entry_for(run.layout(), false);
  if (entry) entry->open(print);
  return std::make_unique<LocalBackend>(run.layout(), "", entry);
}

class LocalConfig final : public BackendConfig {
 public:
  explicit LocalConfig(const BackendRequest& request)
      : settings_(read_local_settings(request.spec.backend_settings)) {
    const Spec& spec = request.spec;
    inventory = read_inventory(spec.cares_about_gpus());
    undeclared_run_alone = !spec.parallel && any_scenario(request.scenarios, &Resources::is_declared);
    parallel = spec.parallel.value_or(undeclared_run_alone ? inventory.capacity.cpu_limit : 1);
    if (parallel > 1) {
      parallel_in_words =
          fmt::format("{}{} at a time", spec.parallel ? "" : "as many as fit and at most ", parallel);
    }
    takes_gpus_ = any_scenario(request.scenarios, &Resources::may_take_gpus);
    reuses_processes_ = std::ranges::any_of(
        request.scenarios, [](const Scenario* scenario) { return scenario->launch_spec.reuse; });
    reserves_ =
        settings_.share && sharing_folder_path() && any_scenario(request.scenarios, &Resources::is_declared);
    entry_ = entry_for(request.layout, reserves_);
    if (reserves_ && takes_gpus_) excuse_gpus_of_other_runs();
    add_warnings(request);
  }

  std::unique_ptr<Placer> make_placer(const State& state) const override {
    HostPlacer::Neighbours neighbours{.print = print_};
    if (reserves_) {
      neighbours.runs =
          std::make_unique<HostSharing>(state, *entry_, inventory.machine.memory_bytes, reuses_processes_);
    }
    if (takes_gpus_) {
      Strings in_use;
      for (const ListedGpu& listed : inventory.all_gpus.gpus) {
        if (!listed.occupation.empty()) in_use.push_back(listed.gpu.uuid);
      }
      neighbours.strangers = std::make_unique<GpuOccupancy>(inventory.capacity.gpus, in_use,
                                                            settings_.wait_for_clean_gpus, make_gpu_survey());
    }
    return std::make_unique<HostPlacer>(state, inventory.capacity, parallel, std::move(neighbours));
  }

  std::unique_ptr<Backend> make_backend(const RunFolder& run, PrintJobMessage print) const override {
    print_ = print;
    if (entry_) entry_->open(std::move(print));
    return std::make_unique<LocalBackend>(run.layout(), inventory.machine.accelerator_model, entry_);
  }

  void prepare_host(const std::vector<const Scenario*>& scenarios) const override {
    if (any_scenario(scenarios, &Resources::limits_memory)) make_room_for_memory_cgroups();
  }

 private:
  // A GPU that another run holds is waited for, so it needs no warning.
  void excuse_gpus_of_other_runs() {
    for (const LiveRun& run : entry_->read_others()) {
      for (const Claim& claim : run.claims) {
        for (ListedGpu& listed : inventory.all_gpus.gpus) {
          const auto is_it = [&](const Gpu& gpu) { return gpu.is(listed.gpu); };
          if (std::ranges::any_of(claim.allocation.gpus, is_it)) listed.occupation.clear();
        }
      }
    }
  }

  void add_warnings(const BackendRequest& request) {
    Strings& warnings = inventory.warnings;
    const std::string& problem = inventory.all_gpus.problem;
    if (!problem.empty() && any_scenario(request.scenarios, &Resources::may_take_gpus)) {
      warnings.push_back(
          problem + (inventory.capacity.gpus.empty()
                         ? ", and no GPU was found. If there are some, name them in CUDA_VISIBLE_DEVICES."
                         : ", so the GPUs' models are unknown and they have no telemetry."));
    }
    if (settings_.wait_for_clean_gpus && takes_gpus_ && !problem.empty()) {
      warnings.emplace_back("without the driver, 'wait_for_clean_gpus' has to take every GPU to be clean.");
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

  LocalSettings settings_;
  bool takes_gpus_ = false;
  bool reuses_processes_ = false;
  bool reserves_ = false;
  std::shared_ptr<SharingFolder> entry_;  // It is null if ONWARD_SHARING is off.
  mutable PrintJobMessage print_;         // That of the back end, which is made before the placer.
};

}  // namespace

BackendType local_backend_type() {
  return {.key = local_backend_key(),
          .configure = [](const BackendRequest& request) { return std::make_unique<LocalConfig>(request); },
          .attach = attach_local};
}

}  // namespace onward
