#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/trial.h"
#include "model/trial_index.h"

namespace onward {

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
  const WorkerAdded& worker_of(const Attempt& attempt) const { return workers_[attempt.worker].added; }
  const std::string& accelerator_of(const Attempt& attempt) const;
  // The attempt that made a checkpoint, and its trial.
  std::pair<const Trial*, const Attempt*> maker_of(const CommittedCheckpoint& save) const;
  // Whether some trial has a checkpoint at this path, or inside it, or around it.
  bool needs_path(const std::string& path) const;
  // The latest to be discarded, whose files a crash may have left behind.
  const std::deque<std::string>& lately_discarded() const { return lately_discarded_; }
  std::span<const Suggested> suggestions(uint64_t study) const;
  // The objective at a checkpoint, if its maker reported one at that very step.
  std::optional<double> score_at(const CommittedCheckpoint& save) const;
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
  // One for each start, and for each change while a coordinator ran.
  const std::vector<GitState>& git_states() const { return git_states_; }
  const GitState& git_of(const Attempt& attempt) const { return git_states_[attempt.git]; }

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
  void on(const GitChanged& event) { git_states_.push_back(event); }
  void on(const RunEnded& /*event*/) { lately_discarded_.clear(); }

  Trial& define(const TrialDef& def);
  Trial& known(TrialId id);
  Trial& assigned(TrialId id);
  uint32_t live_worker(const std::string& name) const;
  void decide(Trial& trial, Status status, std::string reason);
  void settle_clone(Trial& trial);
  void drop_checkpoints(Trial& trial, const std::function<bool(const CommittedCheckpoint&)>& which);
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
  std::vector<GitState> git_states_;
};

}  // namespace onward
