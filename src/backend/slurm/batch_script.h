#pragma once

#include "backend/slurm/slurm_settings.h"
#include "base/hash.h"
#include "model/events.h"
#include "store/layout.h"

namespace onward {

// What a run's pilots are submitted with.
class BatchScript {
 public:
  // `directory` is where trials start.
  BatchScript(SlurmSettings settings, RunLayout layout, std::string directory);

  std::string text(const Shape& shape) const;
  // It differs wherever a job would.
  uint64_t terms() const { return hash_bytes(text({})); }

  // Puts the script and a copy of this binary in the run folder, and returns the command that submits them.
  Strings install(const WorkerAdded& worker, const Strings& excluded_nodes) const;
  // Removes the copies of the binary. No job may need them.
  static void uninstall(const RunLayout& layout);

 private:
  Strings options(const Shape& shape) const;

  SlurmSettings settings_;
  RunLayout layout_;
  std::string directory_;
  std::string program_;  // the copy's path
};

}  // namespace onward
