#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "backend/host_placer.h"
#include "backend/pilot_placer.h"
#include "model/messages.h"
#include "scheduler/failure_streak.h"
#include "scheduler/job_queue.h"
#include "scheduler/retention.h"
#include "tuning/asha.h"
#include "tuning/pbt.h"

namespace onward {

struct SchedulerConfig {
  uint32_t parallel = 1;
  uint64_t limit = JobQueue::kNoLimit;
  bool fail_fast = false;
  bool is_new_run = false;
  bool halts_at_pause = false;
  Capacity capacity;
  std::optional<FleetLimits> fleet;           // if trials run in Slurm jobs
  std::vector<LaunchSpecOrder> launch_specs;  // by Job::launch_spec_id
  const Spec* spec = nullptr;                 // for its schedulers; with none, no checkpoint is discarded
  // Reads a finished trial's objective. Nothing if its scenario has none.
  std::function<std::optional<Scored>(const Trial&)> score;
  Retention::FindBest find_best_checkpoints = [](const Trial&) { return Strings(); };
  // It is asked just before trials are given to idle workers, and may record events.
  std::function<bool()> may_launch = [] { return true; };
};

struct AddressedOrder {
  uint32_t worker = 0;
  Order order;
};

// A worker to add.
struct WorkerRequest {
  std::optional<Shape> shape;  // for a pilot
  Strings excluded_nodes;
};

// Why nothing more is launched.
enum class HaltReason { none, fail_fast, failure_streak, cluster, changed_files, stop };

// Decides what runs where. It does no I/O and reads no clock: it records events, and returns the orders that
// may be sent once those are durable.
class Scheduler {
 public:
  Scheduler(EventRecorder& recorder, JobSource& source, SchedulerConfig policy, uint32_t epoch);

  // Tell it of every event that it did not record itself.
  void notice(const Event& event, Instant now);

  void stop(LeaveOrder how);
  void cancel(const TrialDef& trial);
  // Starts nothing more, and lets the running trials finish.
  void halt_for_changed_files();
  // Whether any trial is queued behind another on a worker.
  bool has_queued() const;
  // Takes those trials back, to be assigned again.
  void withdraw_queued();

  void hold_launches(bool hold) { is_held_ = hold; }
  // The workers to add, and tell it of, before next().
  std::vector<WorkerRequest> worker_requests(Instant now);
  std::vector<AddressedOrder> next(Instant now);

  // What each of the next trials waits for.
  std::vector<Waiting> waits(Instant now) const;

  // Whether next() would get further without any news.
  bool is_reading_ahead() const { return queue_.can_read(lookahead(), slots_to_draw_for()); }
  // No attempt is in hand, and none will be started.
  bool is_finished() const;
  bool has_work_left() const { return !queue_.waiting().empty() || queue_.has_more(); }
  HaltReason halt() const { return halt_; }
  uint32_t parallel() const { return policy_.parallel; }
  // Trials that are left pending because too few GPUs remain in use.
  uint64_t left_pending() const { return queue_.left_pending(); }
  // Those of them that ran out of memory on GPUs that other processes had filled.
  uint64_t blocked_by_filled_gpus() const { return blocked_by_filled_gpus_; }
  const NodeHealth* node_health() const { return fleet_ ? &fleet_->health() : nullptr; }

 private:
  // A worker that this scheduler may give work to. Adopted local ones only finish what they have.
  struct Slot {
    std::set<uint32_t> launch_specs;
    bool takes_queue = false;  // by what it was last given
    Ticket held_up_by = 0;     // a long attempt, behind which nothing more is queued
  };

  const WorkerState& worker(uint32_t index) const { return recorder_.state().workers()[index]; }
  size_t busy_workers() const { return recorder_.state().busy_workers(); }
  bool has_free_slot() const { return halt_ == HaltReason::none && busy_workers() < policy_.parallel; }
  size_t slots_to_draw_for() const;
  void note_worker(uint32_t index);
  size_t queue_depth() const;
  size_t lookahead() const;
  void note_end(const Ended& ended, Instant now);
  void avoid_filled_gpus(const Trial& trial);
  void note_mark(const Marked& marked);
  void tend_populations();
  void catch_up();
  void assign(uint64_t position, Allocation allocation, uint32_t worker_index, Instant now,
              bool others_wait = false);
  void place_locally(Instant now);
  void place_on_pilots(Instant now);
  void dismiss(uint32_t worker_index, LeaveOrder how = {});
  void queue_ahead(Instant now);
  void reclaim_queues();
  void order_cancel(const Trial& trial);

  EventRecorder& recorder_;
  Ticket last_ticket_;
  SchedulerConfig policy_;
  JobQueue queue_;
  HostPlacer placement_;
  std::optional<PilotPlacer> fleet_;
  FailureStreak streak_;
  std::optional<Retention> retention_;
  std::optional<AshaPolicy> halving_;
  std::map<std::string, PbtPolicy> populations_;  // by scenario
  bool has_news_of_members_ = true;
  bool has_lost_gpus_;
  std::set<TrialId> retried_on_filled_gpus_;
  uint64_t blocked_by_filled_gpus_ = 0;
  HaltReason halt_ = HaltReason::none;
  bool dismissed_ = false;
  bool is_held_ = false;
  bool has_queued_ = false;
  std::map<uint32_t, Slot> slots_;
  std::set<uint32_t> idle_slots_;
  std::set<uint32_t> changed_slots_;  // since the last look for queues to fill
  std::vector<AddressedOrder> orders_;
  uint64_t attempts_ended_ = 0;
  Duration typical_attempt_{};
};

}  // namespace onward
