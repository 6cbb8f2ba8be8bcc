#pragma once

#include "scheduler/selection.h"
#include "store/run_folder.h"

namespace onward {

// Writes the notes and warnings that `onward run` prints about a search, ASHA or PBT. Each function returns
// lines to print. The run and the spec must outlive it, and only the coordinator's thread may call it.
class TuningMessages {
 public:
  TuningMessages(const RunFolder& run, const Spec& spec) : run_(run), spec_(spec) {}

  Strings at_start(const Selection& selection) const;
  Strings about(const Event& event);
  Strings at_end(const Selection& selection) const;

 private:
  Strings about_ranking(const Ranked& ranked);
  Strings about_winners(const Selection& selection) const;

  const RunFolder& run_;
  const Spec& spec_;
  bool has_told_interval_ = false;
  bool has_told_of_no_score_ = false;
  bool has_told_of_no_rung_ = false;
};

}  // namespace onward
