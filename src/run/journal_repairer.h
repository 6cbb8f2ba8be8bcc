#pragma once

#include <functional>

#include "model/event_recorder.h"
#include "scheduler/selection.h"

namespace onward {

// Makes a history that holds together out of one from which records are missing. It invents no outcome: an
// attempt whose end is gone is `lost`, and an end whose assignment is gone is given one.
class JournalRepairer {
 public:
  // The name of the worker in an attempt's files. Empty if it has none.
  using FindWorker = std::function<std::string(TrialId trial, uint32_t attempt)>;

  // Asked only if the run's first or last spec is gone.
  using SpareSpec = std::function<std::optional<SpecSource>()>;

  JournalRepairer(FindWorker find_worker, SpareSpec spare_spec)
      : find_worker_(std::move(find_worker)), spare_spec_(std::move(spare_spec)) {}

  void take(const Event& event);
  // Ends the attempts whose reports could no longer be told for theirs.
  void finish();

  const EventRecorder& recorder() const { return recorder_; }
  uint64_t dropped() const { return dropped_; }
  // Attempts that were taken for lost only because their worker's record is gone.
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
