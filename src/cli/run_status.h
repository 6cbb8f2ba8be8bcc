#pragma once

#include "analysis/run_view.h"
#include "model/lineage.h"

namespace onward {

// A snapshot of a run's progress, which `onward status` prints. It changes nothing in the run. Only the main
// thread may use it.
class RunStatus {
 public:
  // The view must know whether the run is active, and must outlive this object.
  explicit RunStatus(const RunView& opened);

  // Returns whether the run is running, finished or waiting for a resume, in words.
  std::string describe_state() const;
  // These two ask the back ends about the run's jobs.
  Value as_value() const;
  std::string as_text() const;

  const RunView& view;
  StatusCounts counts;
  std::vector<TrialId> bad_endings;  // the latest last

 private:
  struct WaitingTrial {
    TrialDef trial;
    std::string waits_for;
  };

  void note_wait(TrialRef ref, const std::map<TrialId, std::string>& reasons);

  // The first pending trials, in the spec's order. Only those that are next have a reason.
  std::vector<WaitingTrial> waits_;
  Goodput goodput_;
  uint64_t resumable_ = 0;  // pending or paused, with a checkpoint
};

// Returns a map such as {"ok": 3, "running": 2}.
Value counts_as_value(const StatusCounts& counts);

}  // namespace onward
