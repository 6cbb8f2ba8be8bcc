#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "spec/yaml.h"

namespace onward {

// The spec's `slurm`.
struct SlurmSettings {
  std::string partition;
  std::string account;
  std::optional<Duration> time;  // absent: the partition's
  std::optional<uint32_t> max_jobs;
  Duration idle = std::chrono::seconds(60);
  std::string gpu_type;
  uint64_t gpu_memory_bytes = 0;
  std::string setup;
  Strings options;  // each one argument of sbatch
  Strings excluded_nodes;

  // Stands for the accelerator model, which is not known before a job runs.
  std::string describe_hardware() const;
};

SlurmSettings read_slurm_settings(const YamlNode& node, Strings& notes);

}  // namespace onward
