#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "model/pilot.h"
#include "spec/key.h"

namespace onward {

// The section `slurm` of a spec. docs/slurm.md explains each key.
struct SlurmSettings {
  std::string partition;
  std::string account;
  std::optional<Duration> time;  // If it is absent, the partition's limit applies.
  std::optional<uint32_t> max_jobs;
  Slots slots;
  Duration idle = std::chrono::seconds(60);
  std::string gpu_type;
  uint64_t gpu_memory_bytes = 0;
  std::string setup;
  Strings options;  // Each is one argument of sbatch.
  Strings excluded_nodes;
  Strings notes;  // Remarks for the user on what is allowed, but may not be what they meant.

  // Returns whether `options` has one of these long options, whose names are separated by spaces.
  bool has_option(std::string_view names) const;
  // Returns what stands for the accelerator model, which is not known before a job runs.
  std::string describe_hardware() const;
};

const Keys<SlurmSettings>& slurm_keys();
// Throws if the section is malformed.
SlurmSettings read_slurm_settings(const YamlNode& node);

}  // namespace onward
