#pragma once

#include "backend/slurm/slurm_settings.h"
#include "base/hash.h"
#include "model/events.h"
#include "store/layout.h"

namespace onward {

// Writes the batch script that starts a pilot, and the sbatch command that submits it. Only the main thread
// may use it.
class BatchScript {
 public:
  // `directory` is where trials start.
  BatchScript(SlurmSettings settings, RunLayout layout, std::string directory);

  std::string text(const Shape& shape) const;
  // Returns a hash that changes whenever the settings or the binary would give a different job.
  uint64_t terms() const {
    return hash_bytes(text({.cpus = settings_.slots.count, .slots = settings_.slots}));
  }

  // Puts the script and the copy of the binary in the run folder, and returns the command that submits them.
  Strings install(const WorkerAdded& worker, const Strings& excluded_nodes) const;

 private:
  Strings options(const Shape& shape) const;

  SlurmSettings settings_;
  RunLayout layout_;
  std::string directory_;
  std::string program_;  // The path of the binary's copy.
};

}  // namespace onward
