#pragma once

#include <optional>

#include "cli/options.h"
#include "run/run_plan.h"

// Turns the flags that `onward run` and `onward plan` share into a RunPlan.
namespace onward {

// A run's own record of one of its starts.
struct RecordedStart {
  SpecSource source;
  std::string directory;  // Trials start here.
  std::string snapshot;   // See LaunchSpec for these two.
  std::string snapshot_of;
};

// The flags as the user typed them.
struct RunFlags {
  std::optional<std::string> spec;
  Strings axes;
  Strings command;
  std::optional<std::string> function;
  std::optional<std::string> dir;
  std::optional<std::string> parallel;
  std::optional<std::string> where;
  Strings scenarios;
  std::optional<std::string> limit;
  std::optional<std::string> shard;
  Strings overrides;
  Strings retry;
  std::optional<std::string> redo;
  bool keep_results = false;
  std::optional<std::string> backend;
  bool updates_snapshot = false;
  bool is_isolated = false;               // An IsolatedRun takes no snapshot of its own.
  std::optional<std::string> checkouts;   // The runs of `onward bisect` share this folder of checkouts.
  std::optional<RecordedStart> recorded;  // `onward replay` gives this in place of `spec`.

  // Returns the options, which write into this object.
  std::vector<Option> options();
};

// Checks the flags and loads the spec. It throws if either is bad. With `is_quiet`, the plan prints no notes
// or warnings.
RunInputs read_run_inputs(const RunFlags& flags, bool is_quiet = false);

// Collects the reports that the run's workers have written since its journal ended, and applies the plan.
void apply_plan(RunPlan& plan, RunFolder& run);

// Reads a spec file as the run at `layout` would have recorded it, for the repair of a journal.
SpecSource spec_source_for(const RunLayout& layout, const std::string& spec);

}  // namespace onward
