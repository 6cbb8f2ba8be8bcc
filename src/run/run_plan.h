#pragma once

#include <functional>
#include <optional>

#include "backend/backend_type.h"
#include "run/spec_edits.h"
#include "store/run_folder.h"

namespace onward {

// What the flags of `onward run` ask for, once they are parsed.
struct RunRequest {
  Strings scenarios;
  std::optional<uint64_t> limit;
  std::optional<std::string> where;
  std::optional<std::string> redo;
  std::vector<Status> retry;
  bool keep_results = false;
  std::function<bool(const PlannedTrial&)> filter;  // `onward bisect` gives this in place of `where`.
};

// All that a plan is made from. The functions stand for the outside world, so that the simulation can plan a
// run as `onward run` does.
struct RunInputs {
  using Print = std::function<void(std::string_view)>;

  Spec spec;
  RunRequest request;
  std::string directory;  // Trials start here.
  std::string run_folder;
  std::function<std::unique_ptr<BackendConfig>(const BackendRequest&)> configure_backend;
  std::function<GitState()> git_state = [] { return GitState(); };
  std::string spec_directory;  // With `snapshot`, the original of `directory`.
  std::vector<Checkout> checkouts;
  std::string repository;  // With `snapshot` or `revisions`, the root of the original.
  std::function<void()> save_code = [] {};
  Print print_note = [](std::string_view) {};
  Print print_warning = [](std::string_view) {};
};

// How many of a run's trials a start has changed before it launches anything.
struct PlanCounts {
  uint64_t kept = 0;                      // --keep-results gave them a new identity.
  uint64_t reopened = 0;                  // --retry or --redo runs them again.
  uint64_t extended = 0;                  // They run on because `steps` has risen.
  uint64_t extended_from_scratch = 0;     // This many of those have no checkpoint to run on from.
  uint64_t resumed_to_other_length = 0;   // They are half done, and `steps` has changed.
  uint64_t stopped_by_old_objective = 0;  // ASHA stopped them by an objective that has since changed.
};

// Works out what a start or a resume is to do: which trials are selected, which results an edit of the spec
// outdates, and which finished trials run again. `onward run` and `onward plan` share it.
//
// It writes nothing by itself. Its decisions wait as events in the run's recorder until a coordinator
// journals them. Only the main thread may use it.
class RunPlan {
 public:
  // Selects the trials and configures the back end. It throws if the request does not fit the spec.
  explicit RunPlan(RunInputs inputs);
  RunPlan(const RunPlan&) = delete;
  RunPlan& operator=(const RunPlan&) = delete;

  // Compares the plan with what `run` holds, and records the start and its decisions. Call it once, after the
  // reports of the run's workers have been collected. The run must outlive the plan.
  void apply_to(RunFolder& run, Timestamp now);
  // Writes the snapshot or the diff that the start's record names. The caller must own the run.
  void save_code() const { inputs_.save_code(); }
  const std::string& spec_directory() const {
    return inputs_.spec_directory.empty() ? directory : inputs_.spec_directory;
  }

  Spec spec;
  bool is_spec_new = false;  // Whether the spec differs from the one that the run last started with.
  std::string directory;     // Trials start here.
  std::string run_folder;
  Selection selection;
  std::unique_ptr<BackendConfig> backend;

  // apply_to fills these two.
  EditEffect edit;
  PlanCounts counts;

 private:
  void check_shard(const State& state) const;
  void choose_hardware(const State& state);
  void rescore(RunFolder& run);
  void draw_ahead(RunFolder& run);
  void review_results(RunFolder& run);
  void add_repeats(RunFolder& run);
  void reopen(RunFolder& run);
  void extend(RunFolder& run);

  RunInputs inputs_;  // Its spec and its paths have been moved out.
};

}  // namespace onward
