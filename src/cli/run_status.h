#pragma once

#include "analysis/run_view.h"
#include "model/lineage.h"

namespace onward {

// One look at how a run stands, for `status`.
class RunStatus {
 public:
  explicit RunStatus(const std::string& folder);

  std::string standing() const;
  // These two ask Slurm, if the run has jobs.
  Value as_value() const;
  std::string as_text() const;

  RunView view;
  StatusCounts counts;
  std::vector<TrialId> bad_endings;  // the latest last

 private:
  struct WaitingTrial {
    TrialDef trial;
    std::string waits_for;
  };

  void note_wait(TrialRef ref, const std::map<TrialId, std::string>& reasons);

  // The first pending trials, in the spec's order. The coordinator gives reasons only for those that are
  // next.
  std::vector<WaitingTrial> waits_;
  Goodput goodput_;
  uint64_t resumable_ = 0;  // pending or paused, with a checkpoint
};

// {"ok": 3, "running": 2}
Value counts_as_value(const StatusCounts& counts);

}  // namespace onward
