#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "model/trial.h"
#include "model/trial_table.h"

namespace onward {

// An attempt that a worker is running or has queued.
struct Assignment {
  Ticket ticket = 0;
  TrialId trial{};
};

// What the journal says about one worker.
struct WorkerState {
  WorkerAdded added;  // with a pilot's location filled in once it has arrived
  bool leaving = false;
  bool gone = false;
  // --keep-results has moved one of its attempts to another id. If it ran the old id again, the two attempts
  // would share their files.
  bool has_moved_attempt = false;
  Ticket last_ticket = 0;       // of its latest assignment
  std::deque<Assignment> open;  // oldest first, so a running attempt is at the front
  // What its service holds, if its last attempt left that running. It is empty otherwise.
  Allocation service_allocation;
};

// One start or resume of the run, and the spec that it used.
struct Start {
  RunStarted record;
  size_t spec = 0;  // an index into State::specs()
};

// Holds all that is known about a run's trials, workers and searches. It is built only by applying events in
// order, and does no I/O. A trial appears only once an event has named it.
//
// Pointers to trials and workers stay valid as events are applied, but pointers to attempts do not. It is not
// thread-safe, and even reading it from several threads needs TrialTable::unpack_all() first.
class State {
 public:
  // Applies one event. Throws if the event does not fit those before it.
  void apply(const Event& event);

  // Returns the trial with this id, or null.
  const Trial* find(TrialId id) const { return trials_.find(id); }
  std::vector<const Trial*> running() const;
  const WorkerAdded& worker_of(const Attempt& attempt) const { return workers_[attempt.worker].added; }
  // Returns the model of the GPUs or the CPU that an attempt ran on.
  const std::string& accelerator_of(const Attempt& attempt) const;
  // Returns the attempt that saved a checkpoint, and that attempt's trial. Both are null if it is unknown.
  std::pair<const Trial*, const Attempt*> maker_of(const CommittedCheckpoint& save) const;
  // Returns whether some trial has a checkpoint at `path`, inside it, or containing it. `path` is relative to
  // the run folder.
  bool needs_path(const std::string& path) const;
  // Returns the paths of up to 256 checkpoints discarded since the last RunEnded. A crash may have left their
  // files behind.
  const std::deque<std::string>& lately_discarded() const { return lately_discarded_; }
  // Returns the points that were drawn for a study, by index.
  std::span<const Suggested> suggestions(uint64_t study) const;
  // Returns the scenario's latest list of finalists, or null.
  const Shortlisted* shortlist(const std::string& scenario) const;
  // Returns the objective at a checkpoint, if the attempt that saved it has a mark at exactly that step.
  std::optional<double> score_at(const CommittedCheckpoint& save) const;
  const TrialTable& trials() const { return trials_; }
  // Returns whether any trial was ever judged by an objective.
  bool has_scores() const { return has_scores_; }
  const std::deque<WorkerState>& workers() const { return workers_; }
  // Returns the index in workers() of each worker that is not gone, by name.
  const std::map<std::string, uint32_t>& live_workers() const { return live_workers_; }
  // Returns how many workers have an assignment.
  size_t busy_workers() const { return busy_workers_; }
  // Returns the indexes of the workers whose assignments hold resources.
  const std::set<uint32_t>& holders() const { return holders_; }
  // Returns the indexes of the live workers that have a service but no attempt.
  std::vector<uint32_t> idle_services() const;
  // Returns the indexes of the workers that were added, closed an assignment, began to leave or went, since
  // the last call.
  std::set<uint32_t> take_touched_workers() { return std::exchange(touched_workers_, {}); }
  const std::vector<SpecSource>& specs() const { return specs_; }
  const std::vector<Start>& starts() const { return starts_; }
  // Returns one entry for each RunStarted and each GitChanged.
  const std::vector<GitState>& git_states() const { return git_states_; }
  // Returns the code that an attempt of the trial ran.
  const GitState& git_of(const Trial& trial, const Attempt& attempt) const;

  // Passes every member to `visit`, with the trials last, so that the state cache can save or load them.
  template <class Visit>
  void visit_members(Visit& visit) {
    // This stops compiling if a member is added to the class and not to the list.
    auto& [trials, has_scores, renamed, checkpoint_paths, lately_discarded, suggestions, shortlists, workers,
           live_workers, busy_workers, holders, with_services, touched_workers, specs, starts, git_states] =
        *this;
    visit.all(has_scores, renamed, checkpoint_paths, lately_discarded, suggestions, shortlists, workers,
              live_workers, busy_workers, holders, with_services, specs, starts, git_states, trials);
  }
  // Marks every worker as touched, as a replay leaves them.
  void touch_all_workers();

 private:
  void on(const Assigned& event);
  void on(const Ended& event);
  void on(const TeardownFailed& event);
  void on(const Started& event);
  void on(const Saved& event);
  void on(const Discarded& event);
  void on(const Extended& event);
  void on(const Suggested& event);
  void on(const Shortlisted& event) { shortlists_[event.scenario] = event; }
  void on(const RepeatAdded& event) { define(event.trial); }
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

  // Returns the trial, and adds it if it is new.
  Trial& define(const TrialDef& def);
  // These three throw if the trial is unknown, has no open attempt, or the worker is not live.
  Trial& known_trial(TrialId id);
  Trial& assigned_trial(TrialId id);
  uint32_t live_worker(const std::string& name) const;
  // Gives a trial a status that does not come from an attempt.
  void set_status(Trial& trial, Status status, std::string reason);
  void apply_clone(Trial& trial);
  void drop_checkpoints(Trial& trial, const std::function<bool(const CommittedCheckpoint&)>& which);
  void close_assignment(Trial& trial, Status status);

  TrialTable trials_;
  bool has_scores_ = false;
  std::map<TrialId, std::vector<TrialId>> renamed_;  // old id to new ids, by --keep-results
  std::multiset<std::string> checkpoint_paths_;      // each path appears once for each trial that has it
  std::deque<std::string> lately_discarded_;
  std::map<uint64_t, std::vector<Suggested>> suggestions_;
  std::map<std::string, Shortlisted> shortlists_;
  std::deque<WorkerState> workers_;
  std::map<std::string, uint32_t> live_workers_;
  size_t busy_workers_ = 0;
  std::set<uint32_t> holders_;
  std::set<uint32_t> with_services_;
  std::set<uint32_t> touched_workers_;
  std::vector<SpecSource> specs_;
  std::vector<Start> starts_;
  std::vector<GitState> git_states_;
};

}  // namespace onward
