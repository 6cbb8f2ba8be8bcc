#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "model/messages.h"
#include "scheduler/failure_streak.h"
#include "scheduler/job_queue.h"
#include "scheduler/known_failures.h"
#include "scheduler/placer.h"
#include "scheduler/retention.h"

namespace onward {

// A scheduler's settings, and the functions through which it learns what needs I/O.
struct SchedulerConfig {
  uint32_t parallel = 1;
  uint64_t limit = JobQueue::kNoLimit;  // It starts at most this many unfinished trials.
  bool fail_fast = false;
  bool is_new_run = false;      // Only a new run is halted when its first trials all fail alike.
  bool halts_at_pause = false;  // Whether the run ends when a trial pauses, as in `check-resume`.
  Capacity capacity;
  std::vector<LaunchSpecOrder> launch_specs;  // Job::launch_spec_id is an index into it.
  const Spec* spec = nullptr;  // Without it there are no trial policies, and no checkpoint is discarded.
  // Reads a finished trial's objective. It returns nothing if there is no new score to record.
  std::function<std::optional<Scored>(const Trial&)> score = [](const Trial&) { return std::nullopt; };
  Retention::FindBest find_best_checkpoints = [](const Trial&) { return Strings(); };
  // It is asked just before trials are given to idle workers, and may record events.
  std::function<bool()> may_launch = [] { return true; };
};

// An order, and the index in State::workers of the worker that it is for.
struct AddressedOrder {
  uint32_t worker = 0;
  Order order;
};

// Why nothing more is launched. With `blocked`, Placer::blocker says why, and with `no_scores`,
// Scheduler::policy_blocker.
enum class HaltReason { none, fail_fast, failure_streak, blocked, no_scores, changed_files, stop };

// Decides which trial runs next, and asks a Placer where. It also applies the trial policies, the retention
// of checkpoints, and requests to stop or cancel.
//
// It does no I/O and reads no clock. It records its decisions as events, and returns the orders that the
// caller may send once those events are durable. The recorder, the source and the placer must outlive it, and
// only the coordinator's thread may call it.
class Scheduler {
 public:
  // `epoch` is the number of this coordinator in the run's history.
  Scheduler(EventRecorder& recorder, JobSource& source, Placer& placer, SchedulerConfig config,
            uint32_t epoch);

  // Each step of the coordinator calls these three in order.
  // Must be called for every event that the scheduler did not record itself.
  void on_event(const Event& event, Instant now);
  // Returns the workers to add. Pass the event of each added worker to on_event.
  std::vector<WorkerRequest> worker_requests(Instant now);
  // Makes the assignments that are possible now, and returns all orders that have come up since the last
  // call.
  std::vector<AddressedOrder> next(Instant now);

  // Starts nothing more, and tells every worker to end its trial and leave.
  void stop(const LeaveOrder& how);
  void cancel(const TrialDef& trial);
  // Starts nothing more, and lets the running trials finish.
  void halt_for_changed_files();
  // Makes each trial that starts in `directory` fail with no launch, because its build has failed.
  void fail_build(const std::string& directory, const std::string& evidence) {
    known_failures_.add_failed_build(directory, evidence);
  }
  // Starts nothing while `hold` is true, as during `setup`.
  void hold_launches(bool hold) { is_held_ = hold; }
  // Returns whether any trial is queued behind another on a worker.
  bool has_queued() const;
  // Takes those trials back, to be assigned again.
  void withdraw_queued();

  // Returns what each of the next trials waits for.
  std::vector<Waiting> waits(Instant now) const;
  // Returns whether next() would get further without any new event.
  bool is_reading_ahead() const { return queue_.can_read(lookahead(), points_to_draw()); }
  // Returns whether a sampler is working out the next trial in the background.
  bool is_drawing() const { return halt_ == HaltReason::none && queue_.is_source_working(); }
  // Returns whether no attempt is assigned, and none will be.
  bool is_finished() const;
  bool has_work_left() const { return !queue_.waiting().empty() || queue_.has_more(); }
  HaltReason halt() const { return halt_; }
  const std::string& policy_blocker() const { return policies_.blocker(); }
  uint32_t parallel() const { return config_.parallel; }
  // See Spec::teardown_time.
  Duration teardown_time() const { return config_.spec ? config_.spec->teardown_time() : Duration(); }
  // Counts the trials that are left for a later start because no usable GPU remains for them.
  uint64_t left_pending() const { return queue_.left_pending(); }
  // Counts those of them that ran out of memory on GPUs that other processes had filled.
  uint64_t blocked_by_filled_gpus() const { return blocked_by_filled_gpus_; }

 private:
  // What the scheduler knows of a worker that it may give work to.
  struct Slot {
    std::set<uint32_t> launch_specs;  // The ones that the worker has been sent.
    bool takes_queue = false;         // Whether its last job was one that others may be queued behind.
    Ticket held_up_by = 0;            // A long attempt, behind which nothing more is queued.
  };

  const State& state() const { return recorder_.state(); }
  const WorkerState& worker(uint32_t index) const { return state().workers()[index]; }
  bool has_free_slot() const {
    return halt_ == HaltReason::none && state().busy_workers() < config_.parallel;
  }
  Demand demand(Instant now) const;
  size_t points_to_draw() const;
  size_t queue_depth() const;
  size_t lookahead() const;
  bool may_queue(const Job& job, Instant now) const;

  void adopt_workers();
  // If the worker is yet to start in a running job, orders that job to start it.
  void order_slot(const WorkerAdded& added);
  void on_worker_changed(uint32_t index);
  void on_end(const Ended& ended, Instant now);
  void apply_policies();
  void catch_up();
  void assign(Placements::Match match, Instant now, bool others_wait = false);
  void dismiss(uint32_t worker_index, LeaveOrder how = {});
  void queue_ahead(Instant now);
  void reclaim_queues();
  void order_cancel(const Trial& trial);

  EventRecorder& recorder_;
  Placer& placer_;
  SchedulerConfig config_;
  Ticket last_ticket_;
  JobQueue queue_;
  ScenarioPolicies policies_{config_.spec, config_.capacity, recorder_};
  bool has_policy_input_ = true;  // Whether anything has happened since the policies last decided.
  JobReadiness readiness_{recorder_.state(), policies_};
  FailureStreak streak_;
  KnownFailures known_failures_;
  bool has_services_ = false;
  std::optional<Retention> retention_;
  std::set<TrialId> retried_on_filled_gpus_;
  uint64_t blocked_by_filled_gpus_ = 0;
  HaltReason halt_ = HaltReason::none;
  bool has_dismissed_all_ = false;
  bool is_held_ = false;
  bool has_ever_queued_ = false;
  std::map<uint32_t, Slot> slots_;
  std::set<uint32_t> idle_slots_;
  std::set<uint32_t> changed_slots_;  // They have changed since queue_ahead last ran.
  std::vector<AddressedOrder> orders_;
  uint64_t attempts_ended_ = 0;
  Duration typical_attempt_{};
};

}  // namespace onward
