#pragma once

#include <functional>

#include "base/error.h"
#include "base/value.h"
#include "store/salvage.h"

// Checks a run's journal, raw files and checkpoints, for `onward verify`.
namespace onward {

// One damaged part of a run.
struct Damage {
  std::string kind;  // "journal", "raw_file" or "checkpoint"
  std::string path;
  std::string problem;
  std::optional<TrialId> trial;
  std::optional<JournalGap> gap;

  // Returns the fields that `verify --format json` prints.
  Fields to_fields() const;
};

// What verify_runs found.
struct Verification {
  std::vector<Damage> damage;
  Strings messages;  // what was checked and repaired, for the user
  bool has_unrepaired_journal = false;

  // Returns cannot_go_on for a journal that is still damaged, and trials_failed for other damaged files.
  ExitCode exit_code() const;
};

// Returns the spec for a run whose journal has lost its own record of it, if the user has named one.
using FindSpareSpec = std::function<std::optional<SpecSource>(const RunLayout&)>;

// Checks each run. With `repair`, it replaces a damaged journal with its readable records. Without `repair`,
// it changes nothing.
Verification verify_runs(const Strings& run_folders, bool repair, const FindSpareSpec& spare_spec);

}  // namespace onward
