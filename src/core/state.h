#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "core/messages.h"

namespace onward {

struct Attempt {
  // Its files are named by these two, which outlast a change of the trial's identity.
  TrialId filed_trial{};
  uint32_t filed_number = 0;
  uint32_t worker = 0;  // in State::workers
  uint32_t start = 0;   // in State::starts
  Retries retries;
  Status status = Status::pending;  // pending: assigned, but not yet started
  bool warming = false;
  std::string params;
  std::shared_ptr<const Grant> held;  // null for the many that hold nothing
  Facts facts;

  const Grant& grant() const;
};

// How much of each budget a trial has spent since it was last reopened.
struct Tally {
  uint32_t failures = 0;
  uint32_t ooms = 0;
  uint32_t losses = 0;
  uint32_t faults = 0;
};

struct Trial {
  TrialDef def;
  Status status = Status::pending;
  bool cancelling = false;
  uint32_t superseded = 0;   // attempts from before the last --redo
  uint32_t reopened_at = 0;  // attempts from before that, or from before the last --retry
  std::string reason;  // for a status that no attempt gave, which was decided at this one of State::starts
  uint32_t decided_at_start = 0;
  std::vector<Attempt> attempts;

  bool is_assigned() const;
  bool is_skipped_by_rule() const { return status == Status::skipped && !reason.empty(); }
  // Finished for good, unlike a skip, which is decided afresh at every start.
  bool is_done() const { return is_finished(status) && !is_skipped_by_rule(); }
  size_t launches() const;
  Tally tally() const;
  // The latest attempt that started, unless --redo has superseded it.
  const Attempt* latest() const;
};

struct Assignment {
  Ticket ticket = 0;
  TrialId trial{};
};

struct WorkerState {
  WorkerAdded added;
  bool leaving = false;
  bool gone = false;
  Ticket tickets = 0;
  std::deque<Assignment> open;
};

struct Start {
  RunStarted record;
  size_t spec = 0;  // in State::specs
};

// All that is known of a run: the journal's events, applied in order.
class State {
 public:
  // Throws if the event does not fit what came before.
  void apply(const Event& event);

  const Trial* find(TrialId id) const;
  std::vector<const Trial*> running() const;
  const std::string& accelerator_of(const Attempt& attempt) const;
  const std::deque<Trial>& trials() const { return trials_; }
  const std::deque<WorkerState>& workers() const { return workers_; }
  const std::map<std::string, uint32_t>& live_workers() const { return live_workers_; }
  const std::vector<SpecSource>& specs() const { return specs_; }
  const std::vector<Start>& starts() const { return starts_; }

 private:
  void on(const Assigned& event);
  void on(const Ended& event);
  void on(const Started& event);
  void on(const Warmed& event);
  void on(const Released& event);
  void on(const Skipped& event);
  void on(const Cancelled& event);
  void on(const Reopened& event);
  void on(const Kept& event);
  void on(const WorkerAdded& event);
  void on(const WorkerLeaving& event);
  void on(const WorkerGone& event);
  void on(const SpecRecorded& event);
  void on(const RunStarted& event);
  void on(const RunEnded& /*event*/) {}

  Trial& define(const TrialDef& def);
  Trial& known(TrialId id);
  Trial& assigned(TrialId id);
  uint32_t live_worker(const std::string& name) const;
  void decide(Trial& trial, Status status, std::string reason);
  void close_assignment(Trial& trial, Status status);

  std::deque<Trial> trials_;
  std::unordered_map<TrialId, Trial*> by_id_;
  std::deque<WorkerState> workers_;
  std::map<std::string, uint32_t> live_workers_;
  std::vector<SpecSource> specs_;
  std::vector<Start> starts_;
};

// The state, and the events that have changed it but are not yet in the journal. A reader of a run is
// a ledger whose events are never written.
class Ledger {
 public:
  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  const State& state() const { return state_; }
  void replay(const Event& event) { state_.apply(event); }
  void record(Event event) {
    state_.apply(event);
    unwritten_.push_back(std::move(event));
  }
  const std::vector<Event>& unwritten() const { return unwritten_; }
  void mark_written() { unwritten_.clear(); }

 private:
  State state_;
  std::vector<Event> unwritten_;
};

}  // namespace onward
