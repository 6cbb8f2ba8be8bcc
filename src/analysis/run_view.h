#pragma once

#include <functional>
#include <optional>

#include "analysis/figures.h"
#include "analysis/trial_rows.h"

namespace onward {

// A run opened for reading. It includes what workers have reported beyond the journal, so it is up to date
// even if the coordinator is dead. It changes nothing on disk.
class RunView {
 public:
  // `ask_if_active` may cost a few seconds, for a run that was last owned by another host.
  explicit RunView(const std::string& folder, bool ask_if_active = false);

  // With the analysis keys of a later `edition` of its spec, if one is given.
  RunView(const std::string& folder, const std::optional<SpecSource>& edition, bool ask_if_active = false);

  MetricCatalog catalog() const;
  const AnalysisKeys& keys_for(std::string_view scenario) const;
  const RunFolder& run() const { return run_; }
  // That of the last start, if there was one. Its analysis keys may be replaced.
  Spec* spec() { return spec_ ? &*spec_ : nullptr; }
  const Spec* spec() const { return spec_ ? &*spec_ : nullptr; }
  // Trials that a search has yet to draw.
  uint64_t undrawn() const;
  const State& state() const { return run_.state(); }
  bool is_live() const { return is_active_ || !state().running().empty(); }
  const ProcessId* live_owner() const { return is_active_ ? &*run_.journal_end().owner : nullptr; }

  // The trials of the run's latest spec in its order; with `all`, then those that edits took out.
  void for_each(bool all, const std::function<void(TrialRef)>& visit) const;

  bool has(const std::string& prefix) const;
  // The row of the one trial whose id starts with `prefix`.
  Row find(const std::string& prefix, Warnings& warnings) const;

 private:
  RunFolder run_;
  bool is_active_;
  std::optional<Spec> spec_;
};

}  // namespace onward
