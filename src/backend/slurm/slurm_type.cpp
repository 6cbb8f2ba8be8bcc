#include "backend/slurm/slurm_type.h"

#include <algorithm>
#include <iterator>

#include "backend/pilots/cluster_config.h"
#include "backend/pilots/pilot_placer.h"
#include "backend/slurm/job_list.h"
#include "backend/slurm/slurm_backend.h"
#include "slurm/allocation.h"

namespace onward {
namespace {

constexpr const char* kJobNoun = "Slurm job";

// A job asks for no more slots than `parallel` lets it fill.
SlurmSettings within_parallel(SlurmSettings settings, const Spec& spec) {
  settings.slots.count = std::min(settings.slots.count, spec.parallel.value_or(kMaxParallel));
  return settings;
}

class SlurmConfig final : public BackendConfig {
 public:
  SlurmConfig(const BackendRequest& request, const SlurmSettings& settings)
      : script_(settings, request.layout, request.directory),
        max_jobs_(settings.max_jobs.value_or(request.spec.parallel.value_or(kJobsByDefault))),
        slots_(settings.slots),
        teardown_time_(request.spec.teardown_time()) {
    inventory = cluster_inventory(request.spec, settings.describe_hardware(), settings.gpu_memory_bytes);
    const uint32_t most =
        std::min(max_jobs_ * (slots_.whole_node ? kMaxSlotsOfNode : slots_.count), kMaxParallel);
    parallel = std::min(most, request.spec.parallel.value_or(most));
    parallel_in_words =
        "in up to " + count_of(std::min(max_jobs_, (parallel + slots_.count - 1) / slots_.count), kJobNoun);
    if (slots_.is_shared()) {
      parallel_in_words += slots_.whole_node ? " of a whole node" : " of " + count_of(slots_.count, "slot");
    }
    undeclared_run_alone = slots_.whole_node && !request.spec.parallel;
    if (const auto job = SlurmAllocation::current()) {
      notes.push_back(
          fmt::format("this is Slurm job {}, and trials will get jobs of their own. To run them in this one, "
                      "add --backend local.",
                      job->id));
    }
  }

  std::unique_ptr<Placer> make_placer(const State& state) const override {
    return std::make_unique<PilotPlacer>(state, PilotSettings{std::string(kSlurmBackend), kJobNoun,
                                                              script_.terms(), max_jobs_, parallel, slots_});
  }

  std::unique_ptr<Backend> make_backend(const RunFolder& run, PrintJobMessage print) const override {
    return std::make_unique<SlurmBackend>(run, std::make_unique<SlurmCommandLine>(&script_), std::move(print),
                                          teardown_time_);
  }

  Shape shape_for(const ResourceRequest& needs) const override { return Shape::of(needs, slots_); }
  std::string submission_for(const Shape& shape) const override { return script_.text(shape); }

 private:
  BatchScript script_;
  uint32_t max_jobs_;
  Slots slots_;
  Duration teardown_time_;
};

void check_section(const YamlNode& section, Strings& notes) {
  std::ranges::move(read_slurm_settings(section).notes, std::back_inserter(notes));
}

std::unique_ptr<BackendConfig> configure(const BackendRequest& request) {
  return std::make_unique<SlurmConfig>(
      request, within_parallel(read_slurm_settings(request.spec.backend_settings), request.spec));
}

std::unique_ptr<Backend> attach(const RunFolder& run, PrintJobMessage print) {
  return std::make_unique<SlurmBackend>(run, std::make_unique<SlurmCommandLine>(nullptr), std::move(print));
}

}  // namespace

BackendType slurm_backend_type() {
  const KeyInfo section{std::string(kSlurmBackend), slurm_keys().type().schema,
                        "The jobs of the Slurm back end"};
  return {{.info = section, .check = check_section, .is_remote = true}, configure, attach, list_slurm_jobs};
}

}  // namespace onward
