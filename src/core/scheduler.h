#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/backlog.h"
#include "core/failure_streak.h"

namespace onward {

struct Policy {
  uint32_t parallel = 1;
  uint64_t limit = Backlog::kNoLimit;
  bool fail_fast = false;
  bool is_new_run = false;
  std::vector<RecipeOrder> recipes;  // by Job::recipe_id
};

struct Dispatch {
  uint32_t worker = 0;
  Order order;
};

// Why nothing more is launched.
enum class Halt { none, fail_fast, failure_streak, stop };

// Decides what runs where. It does no I/O and reads no clock: it records events, and returns the orders that
// may be sent once those are durable.
class Scheduler {
 public:
  Scheduler(Ledger& ledger, JobSource& source, Policy policy);

  // Tell it of every event that it did not record itself.
  void notice(const Event& event);

  void stop(bool force);
  void cancel(const TrialDef& trial);

  // Until this is false, add workers and tell it of each.
  bool wants_worker();
  std::vector<Dispatch> next();

  // Whether next() would get further without any news.
  bool is_reading_ahead() const { return backlog_.has_more() && backlog_.waiting().size() < lookahead(); }
  // No attempt is in hand, and none will be started.
  bool is_finished() const;
  bool has_work_left() const { return !backlog_.waiting().empty() || backlog_.has_more(); }
  Halt halt() const { return halt_; }
  uint32_t parallel() const { return policy_.parallel; }
  const Backlog& backlog() const { return backlog_; }

 private:
  // A worker that this scheduler may give work to. Adopted ones only finish what they have.
  struct Slot {
    std::set<uint32_t> recipes;
    Ticket held_up_by = 0;  // a long attempt, behind which nothing more is queued
  };

  const WorkerState& worker(uint32_t index) const { return ledger_.state().workers()[index]; }
  size_t busy_workers() const;
  size_t queue_depth() const;
  size_t lookahead() const;
  void note_end(const Ended& ended);
  void forget_unusable_slots();
  bool assign_next(uint32_t worker_index);
  void assign();
  void reclaim_queues();
  void order_cancel(const Trial& trial);

  Ledger& ledger_;
  Policy policy_;
  Backlog backlog_;
  FailureStreak streak_;
  Halt halt_ = Halt::none;
  bool dismissed_ = false;
  std::map<uint32_t, Slot> slots_;
  std::vector<Dispatch> orders_;
  uint64_t attempts_ended_ = 0;
  Duration typical_attempt_{};
};

}  // namespace onward
