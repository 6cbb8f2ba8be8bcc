#pragma once

#include "analysis/protected_trials.h"
#include "store/metric_files.h"
#include "store/ownership.h"

namespace onward {

// Frees the checkpoints that a run no longer needs, for `onward clean`. The constructor decides what to
// delete and changes nothing on disk; apply() deletes it. It is not thread-safe.
class CheckpointCleanup {
 public:
  // Throws if the run is in use, or as find_protected_trials does. It calls `on_wait` if it has to wait to
  // learn whether the run's owner is alive.
  CheckpointCleanup(const std::string& run_folder, const std::optional<std::string>& spec_path,
                    const OnWait& on_wait);

  const std::string& run_name() const { return run_.name(); }
  const ProtectedTrials& kept() const { return kept_; }
  // Returns how many bytes apply() frees.
  uint64_t bytes() const { return bytes_; }

  // Journals the discards, and then deletes the files. It works on a full disk too.
  void apply();

 private:
  RunFolder run_;
  ProtectedTrials kept_;
  std::vector<Collector> collectors_;
  IsSpared is_spared_;
  Strings paths_;  // relative to the run folder
  uint64_t bytes_ = 0;
};

}  // namespace onward
