#pragma once

#include "analysis/bisection_rules.h"
#include "analysis/row.h"
#include "cli/running/run_flags.h"

namespace onward {

// What one cell of a spec measured at some commits.
struct CellRounds {
  Fields key;         // its parameters other than the revision, after its scenario if that has a name
  uint64_t hash = 0;  // see Cell::hash_without_revision
  std::map<std::string, RoundValues> values;    // by commit
  std::map<std::string, std::string> problems;  // why a commit first lacked a value

  bool has_value(const std::string& commit) const;
};

// Measures commits in interleaved rounds, for `onward bisect`. Each set of commits is an ordinary run in a
// subfolder, so a call that is repeated, as after a crash, launches only what is missing. The runs share
// their checkouts. Only the main thread may use it.
class CommitRuns {
 public:
  // `flags` name the spec, and may narrow its cells.
  CommitRuns(RunFlags flags, std::string folder);

  // Returns the spec as it is run for these commits. It throws if that cannot be bisected.
  Spec spec_for(const Strings& commits) const;
  std::string folder_for(const Strings& commits) const;
  // Returns whether any call has had to launch a trial.
  bool has_launched() const { return has_launched_; }
  // From now on, measures only the cell with this CellRounds::hash.
  void narrow_to(uint64_t cell) { cell_ = cell; }
  // Returns the metric's values in the first `rounds`. It throws if the run ends before they have finished.
  std::vector<CellRounds> measure(const Strings& commits, uint32_t rounds, const std::string& metric);

 private:
  RunInputs inputs_for(const Strings& commits, uint32_t rounds, bool is_quiet) const;

  RunFlags flags_;
  std::string folder_;
  std::optional<uint64_t> cell_;
  bool has_launched_ = false;
};

}  // namespace onward
