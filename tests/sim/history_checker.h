#pragma once

#include "plan_checker.h"

namespace onward::sim {

// Replays a run's final journal, and checks each decision in it against the state and the spec of that time:
// the settings of each attempt, the points of searches, ASHA's verdicts, PBT's clones, and the discarding of
// checkpoints. It shares no logic with the policies that made those decisions.
class HistoryChecker {
 public:
  // `plans` must outlive the object.
  explicit HistoryChecker(const PlanChecker& plans) : plans_(plans) {}

  // Throws a Violation. It must be given every event, in order.
  void take(const Event& event);

  const State& state() const { return state_; }
  // Returns the spec of the last start, with the points of its search.
  const Spec& last_spec();

 private:
  // Each of these is called before its event is applied.
  void on(const SpecRecorded& event);
  void on(const RunStarted& event);
  void on(const RunEnded& event) const;
  void on(const Assigned& event) const;
  void check_service(const Assigned& event) const;
  bool is_job_closing(const WorkerState& worker) const;
  void check_slots(const Assigned& event) const;
  void on(const RepeatAdded& event) const;
  void on(const Reopened& event) const { check_may_reopen(event.trial); }
  void on(const Extended& event) const { check_may_reopen(event.trial); }
  void on(const Discarded& event) const;
  void on(const Suggested& event) const;
  void on(const Marked& event);
  void on(const Halted& event) { check_stop(event.trial, event.rung); }
  void on(const Scored& event) { check_stop(event.trial, event.rung); }
  void on(const Ended& event);
  void on(const Ranked& event) { last_ranking_ = event; }
  void on(const Exploited& event) const;
  void on(const auto& /*event*/) const {}

  void check_may_reopen(TrialId id) const;
  void check_stop(TrialId id, int64_t rung);
  bool is_better(double value, double than) const;

  const PlanChecker& plans_;
  State state_;
  Spec spec_;
  std::map<int64_t, std::vector<double>> rungs_;  // All scores that were reported, by step.
  std::set<uint64_t> failed_services_;            // in the present start
  std::set<TrialId> must_stop_;                   // They were the worst at ASHA's first rung.
  Ranked last_ranking_;
};

}  // namespace onward::sim
