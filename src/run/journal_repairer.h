#pragma once

#include <functional>

#include "model/event_recorder.h"
#include "scheduler/selection.h"

namespace onward {

// Builds a consistent journal from the events that survive in a damaged one, for `onward verify --repair`. It
// invents no outcome: an attempt whose end is missing becomes `lost`, and an end whose assignment is missing
// is given one. It does no I/O, and is not thread-safe.
class JournalRepairer {
 public:
  // Returns the worker's name that is in the paths of an attempt's files, or an empty string if it has no
  // files.
  using FindWorker = std::function<std::string(TrialId trial, uint32_t attempt)>;

  // Returns a spec to use in place of a lost one. It is called only if the run's first or last spec is
  // missing.
  using SpareSpec = std::function<std::optional<SpecSource>()>;

  JournalRepairer(FindWorker find_worker, SpareSpec spare_spec)
      : find_worker_(std::move(find_worker)), spare_spec_(std::move(spare_spec)) {}

  // Adds the next surviving event, after any that it needs and that are missing. It drops one that cannot
  // fit.
  void take(const Event& event);
  // Ends the attempts whose reports can no longer be matched to them. Call it after the last event.
  void finish();

  const EventRecorder& recorder() const { return recorder_; }
  uint64_t dropped() const { return dropped_; }
  // Counts the attempts that became `lost` only because their worker's record is missing.
  uint64_t cut_off() const { return cut_off_; }

 private:
  void prepare_for(const Assigned& assigned);
  void assign_for(TrialId id, uint32_t attempt, std::string worker);
  void reopen_for(const Assigned& assigned, const Trial& trial);
  void restore_points(const Suggested* next);
  void restore_last_spec();
  void for_each_planned(const std::function<void(const PlannedTrial&)>& visit) const;
  void need_spec();
  void need_start();
  void lose(const Trial& trial);
  void abandon(const Trial& trial);
  std::optional<TrialDef> definition_of(TrialId id);

  FindWorker find_worker_;
  SpareSpec spare_spec_;
  EventRecorder recorder_;
  std::set<std::string> invented_workers_;
  std::unordered_map<TrialId, TrialDef> in_spec_;
  uint64_t dropped_ = 0;
  uint64_t cut_off_ = 0;
};

}  // namespace onward
