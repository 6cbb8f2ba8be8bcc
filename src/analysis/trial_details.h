#pragma once

#include "analysis/run_view.h"

namespace onward {

// What `onward show` prints about a trial beyond its row.
struct TrialDetails {
  std::vector<Fields> history;      // an entry for each attempt; see history_of
  std::vector<Fields> checkpoints;  // the step and path of each that the journal has committed and kept
  std::vector<Fields> schedule;     // the from_step, trial and params of each stage of its training
  std::string command;              // see repeat_command

  // Returns the row and these details as the one object that `show --format json` prints.
  Value as_value(const Row& row) const;
};

// Gathers the details of `row`, which must come from `view`.
TrialDetails details_of(const RunView& view, const Row& row);

}  // namespace onward
