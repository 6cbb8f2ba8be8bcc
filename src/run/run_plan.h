#pragma once

#include <optional>

#include "backend/slurm/batch_script.h"
#include "cli/options.h"
#include "hardware/inventory.h"
#include "run/git_query.h"
#include "run/spec_edits.h"
#include "store/run_folder.h"

// What `run` and `plan` share: their flags, and working out from them what is to be done.
namespace onward {

struct RunFlags {
  std::optional<std::string> spec;
  Strings axes;
  Strings command;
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
  // In place of `spec`: a run's own record of its spec, and where its trials start.
  std::optional<std::pair<SpecSource, std::string>> recorded;

  std::vector<Option> options();
};

// It changes nothing on disk: its decisions wait in the run's ledger, for a coordinator to journal.
class RunPlan {
 public:
  enum class Notes { print_message, told_already };

  // Checks the flags and the spec.
  explicit RunPlan(const RunFlags& flags, Notes notes = Notes::print_message);
  RunPlan(const RunPlan&) = delete;
  RunPlan& operator=(const RunPlan&) = delete;

  // Applies the flags to `run`, which must outlive it.
  void apply_to(RunFolder& run);

  Inventory inventory;
  std::string directory;  // where trials start
  std::string run_folder;
  Spec spec;
  Selection selection;
  uint32_t parallel = 1;
  std::optional<BatchScript> script;  // if trials run in Slurm jobs
  uint32_t max_jobs = 0;

  EditEffect edit;
  uint64_t kept = 0;
  uint64_t reopened = 0;
  uint64_t extended = 0;  // by a rise of `steps`
  uint64_t extended_from_scratch = 0;
  uint64_t resumed_to_other_length = 0;  // half-done, under other `steps`
  uint64_t stopped_by_old_objective = 0;

 private:
  SpecSource read_source();
  void turn_to_slurm(const SlurmSettings& settings);
  void take_stock();
  void settle_hardware(const State& state);
  void reopen(RunFolder& run);
  void score_afresh(RunFolder& run);
  void draw_ahead(RunFolder& run);
  void extend(RunFolder& run);
  void warn_of_machine() const;

  const RunFlags& flags_;
  Notes notes_;
  std::vector<Status> retried_;
  std::optional<GitQuery> git_;
};

}  // namespace onward
