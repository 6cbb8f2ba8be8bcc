#pragma once

#include <functional>
#include <optional>

#include "analysis/figures.h"
#include "analysis/trial_rows.h"

namespace onward {

// A run, opened for reading, together with the spec of its last start. It includes what workers
// have reported beyond the journal, so it is up to date even if the coordinator is dead. It changes nothing
// on disk. It is not thread-safe.
class RunView {
 public:
  // With `ask_if_active`, it also finds out whether a coordinator owns the run, which may take a few seconds
  // if that is on another host. Without it, live_owner is always null.
  explicit RunView(const std::string& folder, bool ask_if_active = false);

  // Opens the run likewise, but takes the analysis keys from `edited_spec` if that is given.
  RunView(const std::string& folder, const std::optional<SpecSource>& edited_spec,
          bool ask_if_active = false);

  // Opens a view on which refresh() is to be called. It knows whether the run is active.
  static std::unique_ptr<RunView> to_follow(const std::string& folder);
  // Reads what has been written since. Returns false if that is not enough, as when the run has been resumed,
  // repaired or deleted: the view is then of no more use, and a new one must be opened.
  bool refresh();
  // Takes the analysis keys from `edited_spec` if that is given, until the next refresh().
  void adopt_keys_of(const std::optional<SpecSource>& edited_spec);

  MetricCatalog catalog() const;
  // Returns the scenario's analysis keys, or those of the first scenario if the spec no longer has it.
  const AnalysisKeys& keys_for(std::string_view scenario) const;
  const RunFolder& run() const { return run_; }
  // Returns the spec of the last start, or null if the run has never started.
  Spec* spec() { return spec_ ? &*spec_ : nullptr; }
  const Spec* spec() const { return spec_ ? &*spec_ : nullptr; }
  // Returns how many trials the searches have yet to draw.
  uint64_t undrawn() const;
  const State& state() const { return run_.state(); }
  // Returns whether a coordinator owns the run, or some trial is running without one.
  bool is_live() const { return is_active_ || !state().running().empty(); }
  const ProcessId* live_owner() const { return is_active_ ? &*run_.journal_end().owner : nullptr; }

  // Visits the trials of the spec in its order. With `all`, it then visits those that edits took out of the
  // spec.
  void for_each(bool all, const std::function<void(TrialRef)>& visit) const;

  // Visits the trials of the spec too, but leaves them packed. Each is valid only during its visit.
  void peek_each(const std::function<void(TrialRef)>& visit) const;

  // Returns whether some trial's id starts with `prefix`.
  bool has(const std::string& prefix) const;
  // Returns the row of the trial whose id starts with `prefix`. It throws unless there is exactly one.
  Row find(const std::string& prefix, Warnings& warnings) const;

 private:
  explicit RunView(const RunLayout& layout) : run_(os::disk(), layout.root()) {}

  void collect_and_load_spec(bool must_collect);
  // Returns a hash of the journal's last header, which tells this start of this run from any other.
  uint64_t identify_start() const;

  RunFolder run_;
  bool is_active_ = false;
  uint64_t followed_start_ = 0;
  std::optional<Spec> spec_;
};

// Returns the scenarios of `spec` in which the run has some trial, in the spec's order.
std::vector<const Scenario*> scenarios_with_trials(const Spec& spec, const State& state);

// Visits the trials of `scenarios` that `results` lists, in the spec's order. That is all of them, except
// those of an optional scenario that have not begun and that the last start did not ask for.
void for_each_listed_trial(std::vector<const Scenario*> scenarios, Shard shard, const State& state,
                           const std::function<void(TrialRef)>& visit);

}  // namespace onward
