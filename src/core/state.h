#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/messages.h"
#include "core/trial_index.h"

namespace onward {

// A committed checkpoint, and the attempt that made it.
struct Save : Checkpoint {
  TrialId filed_trial{};
  uint32_t filed_number = 0;
};
using SavePtr = std::shared_ptr<const Save>;

struct Attempt {
  // Its files are named by these two, which outlast a change of the trial's identity.
  TrialId filed_trial{};
  uint32_t filed_number = 0;
  uint32_t worker = 0;  // in State::workers
  uint32_t start = 0;   // in State::starts
  Retries retries;
  Status status = Status::pending;  // pending: assigned, but not yet started
  bool warming = false;
  Seldom<std::string> own_params;     // see Trial::params_of
  std::shared_ptr<const Grant> held;  // null for the many that hold nothing
  Stint stint;
  SavePtr given;              // to resume from
  uint32_t saves = 0;         // how many it has committed
  int64_t highest_saved = 0;  // their highest step
  Seldom<std::vector<Mark>> marks;
  Seldom<Strings> damage;  // what was wrong with the checkpoints that it could not be given
  Facts facts;

  const Grant& grant() const;
  // The checkpoint that its work builds on.
  const Save* resumed_from() const { return facts.started_over ? nullptr : given.get(); }
  int64_t start_step() const { return resumed_from() ? given->step : 0; }
  bool has_advanced() const {
    return saves > 0 && !facts.started_over && (!given || highest_saved > given->step);
  }
};

// How much of each budget a trial has spent since it was last reopened.
struct Tally {
  uint32_t failures = 0;
  uint32_t ooms = 0;
  uint32_t fresh_starts = 0;  // despite a checkpoint
  // These count only since its last new checkpoint.
  uint32_t losses = 0;
  uint32_t faults = 0;
  uint32_t cuts = 0;  // by a time limit
  uint32_t attempts = 0;
};

// What a search or a scheduler has decided about a trial. Most trials have none.
struct Tuning {
  std::optional<Scored> score;
  std::optional<Halted> halt;  // until the attempt in hand ends
  int64_t ranked_at = 0;
  std::string params;  // its present ones, if PBT has changed them
  struct Clone {
    std::string params;
    SavePtr from;
  };
  std::optional<Clone> clone;  // takes effect when the attempt in hand ends
};

struct Trial {
  TrialDef def;
  Status status = Status::pending;
  bool cancelling = false;
  uint32_t superseded = 0;   // attempts from before the last --redo
  uint32_t reopened_at = 0;  // attempts from before that, or from before the last --retry
  Seldom<std::string>
      reason;  // for a status that no attempt gave, which was decided at this one of State::starts
  uint32_t decided_at_start = 0;
  std::vector<Attempt> attempts;
  std::vector<SavePtr> checkpoints;  // the newest last
  int64_t extended_to = 0;
  std::unique_ptr<Tuning> tuned;

  const Tuning& tuning() const;
  const std::string& present_params() const { return tuning().params.empty() ? def.params : tuning().params; }
  const std::string& params_of(const Attempt& attempt) const {
    return attempt.own_params.empty() ? def.params : *attempt.own_params;
  }
  // The line that best explains its status.
  const std::string& evidence() const;
  bool is_assigned() const;
  bool is_skipped_by_rule() const { return status == Status::skipped && !reason.empty(); }
  // Finished for good, unlike a skip, which is decided afresh at every start.
  bool is_done() const { return is_finished(status) && !is_skipped_by_rule(); }
  size_t launches() const;
  Tally tally() const;  // of the attempts that have ended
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
  Ticket last_ticket = 0;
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
  // The attempt that made a checkpoint, and its trial.
  std::pair<const Trial*, const Attempt*> maker_of(const Save& save) const;
  // Whether some trial has a checkpoint at this path, or inside it, or around it.
  bool needs_path(const std::string& path) const;
  // The latest to be discarded, whose files a crash may have left behind.
  const std::deque<std::string>& lately_discarded() const { return lately_discarded_; }
  std::span<const Suggested> suggestions(uint64_t study) const;
  // The objective at a checkpoint, if its maker reported one at that very step.
  std::optional<double> score_at(const Save& save) const;
  const std::deque<Trial>& trials() const { return trials_; }
  const std::deque<WorkerState>& workers() const { return workers_; }
  const std::map<std::string, uint32_t>& live_workers() const { return live_workers_; }
  // Of the live workers: those with an assignment, and those whose assignment holds resources.
  size_t busy_workers() const { return busy_workers_; }
  const std::set<uint32_t>& holders() const { return holders_; }
  // Those that have changed since the last call.
  std::set<uint32_t> take_touched_workers() { return std::exchange(touched_workers_, {}); }
  const std::vector<SpecSource>& specs() const { return specs_; }
  const std::vector<Start>& starts() const { return starts_; }

 private:
  void on(const Assigned& event);
  void on(const Ended& event);
  void on(const Started& event);
  void on(const Saved& event);
  void on(const Discarded& event);
  void on(const Extended& event);
  void on(const Suggested& event);
  void on(const Marked& event);
  void on(const Halted& event);
  void on(const Scored& event);
  void on(const Ranked& event);
  void on(const Exploited& event);
  void on(const Warmed& event);

  void on(const Released& event);
  void on(const Skipped& event);
  void on(const Cancelled& event);
  void on(const Reopened& event);
  void on(const Kept& event);
  void on(const WorkerAdded& event);
  void on(const WorkerArrived& event);
  void on(const WorkerLeaving& event);
  void on(const WorkerGone& event);
  void on(const SpecRecorded& event);
  void on(const RunStarted& event);
  void on(const RunEnded& /*event*/) { lately_discarded_.clear(); }

  Trial& define(const TrialDef& def);
  Trial& known(TrialId id);
  Trial& assigned(TrialId id);
  uint32_t live_worker(const std::string& name) const;
  void decide(Trial& trial, Status status, std::string reason);
  void settle_clone(Trial& trial);
  void drop_checkpoints(Trial& trial, const std::function<bool(const Save&)>& which);
  void close_assignment(Trial& trial, Status status);

  std::deque<Trial> trials_;
  TrialIndex by_id_;
  std::unordered_map<TrialId, TrialId> renamed_;  // by --keep-results
  std::multiset<std::string> checkpoint_paths_;   // once for each trial that has it
  std::deque<std::string> lately_discarded_;
  std::unordered_map<uint64_t, std::vector<Suggested>> suggestions_;
  std::deque<WorkerState> workers_;
  std::map<std::string, uint32_t> live_workers_;
  size_t busy_workers_ = 0;
  std::set<uint32_t> holders_;
  std::set<uint32_t> touched_workers_;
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
  std::set<uint32_t> take_touched_workers() { return state_.take_touched_workers(); }
  const std::vector<Event>& unwritten() const { return unwritten_; }
  void mark_written() { unwritten_.clear(); }

 private:
  State state_;
  std::vector<Event> unwritten_;
};

}  // namespace onward
