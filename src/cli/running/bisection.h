#pragma once

#include "cli/running/commit_runs.h"
#include "spec/repository.h"

namespace onward {

// What `onward bisect` is asked.
struct BisectRequest {
  std::string good;  // These two are full ids of commits.
  std::string bad;
  Objective objective;
  double threshold = 0;  // The least loss between them that is worth finding.
  uint32_t max_rounds = 0;
  bool first_parent = false;  // Whether a merged branch counts as one commit.
};

// How one commit was judged.
struct BisectStep {
  std::string commit;
  std::string run_folder;
  std::optional<NearerSide> side;     // It is absent if the commit was passed over,
  std::string problem;                // and this says why.
  std::optional<RoundChange> change;  // from the good commit
};

// The answer of `onward bisect`.
struct Bisection {
  Fields key;         // the cell that was followed
  RoundChange total;  // from the good commit to the bad, over the rounds of all steps
  std::vector<BisectStep> steps;
  // The first bad commit. There are several, the oldest first, if those that were passed over hide which it
  // is.
  Strings candidates;
  // With one candidate, these tell how it compares with its parent in fresh rounds.
  std::string parent;
  std::string run_folder;
  std::optional<RoundChange> change;
  bool is_confirmed = false;
};

// Finds the first bad commit, and tells `on_progress` of each step. Every decision follows from the results
// in the runs' folders, so a bisection that is started again comes to the same ones with no launch. It throws
// if the bad commit is not clearly worse than the good.
Bisection bisect(const BisectRequest& request, const Repository& repository, CommitRuns& runs,
                 const std::function<void(std::string_view)>& on_progress);

}  // namespace onward
