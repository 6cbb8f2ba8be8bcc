#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "model/messages.h"
#include "store/layout.h"
#include "store/message_log.h"
#include "worker/termination_request.h"
#include "worker/time_limit.h"

namespace onward {

// An attempt that a worker is to run.
struct Task {
  RunOrder order;
  const CommandBuilder* builder = nullptr;  // owned by the Worker
  std::string directory;                    // where its processes start
};

// Implements the worker's side of the protocol with the coordinator: it reads the orders log, queues
// attempts, and writes the reports log. It runs one attempt at a time, from begin() to end().
//
// It starts no process and reads no clock, so the simulation can run it too. It is not thread-safe.
class Worker {
 public:
  static constexpr Duration kHeartbeat = std::chrono::seconds(5);

  // Creates the worker called `name`. Its orders log must exist already, and `files` must outlive it.
  Worker(os::FileSystem& files, const RunLayout& layout, const std::string& name)
      : Worker(files, layout, layout.orders(name), layout.reports(name)) {
    is_remote_ = false;
  }
  // Creates a follower, which runs the ranks of a trial on a node other than the first, and takes its orders
  // from that first node. Its two logs are at the given paths.
  Worker(os::FileSystem& files, RunLayout layout, const std::string& orders, const std::string& reports);

  // Makes this worker a pilot, and reports where its job runs.
  void arrive(WorkerLocation location, const TimeLimit& time_limit, Instant now);
  // Reads and carries out new orders. Returns whether there were any.
  bool read_orders();
  // Drops the queued attempts, and reports that the worker will start no more. A running attempt continues.
  void leave();
  // Leaves because of a `fault` that the worker cannot continue with, and reports any running attempt as
  // interrupted. The attempt's processes must be gone already.
  void give_up(const std::string& fault, Timestamp at);
  // Requests the end of the running attempt, if there is one. Its supervisor reads this from termination().
  void interrupt(TerminationRequest termination);
  // Enforces a pilot's time limit, sends a heartbeat if one is due, and retries unsent reports. It throws if
  // they still cannot be written.
  void tick(Instant now);
  // Returns when a pilot's time limit will next make it act, or kNever.
  Instant next_deadline() const;
  // Moves the end of a pilot's time limit, after Slurm has suspended or extended its job.
  void shift_time_limit(Duration by);
  // Records that the running attempt was suspended for `length`, for a note in its result.
  void add_suspension(Duration length) { suspended_ += running_ != 0 ? length : Duration(); }

  // Reports the next queued attempt as started, and returns it. Returns nothing if none is queued, or if a
  // pilot has too little time left for it, in which case the pilot leaves. No attempt may be running. `at` is
  // the time of day, and `now` the monotonic clock.
  std::optional<Task> begin(Timestamp at, Instant now);
  void report_teardown(TeardownReport failure) { report(std::move(failure), true); }
  // These three report on the running attempt: the end of its warm-ups, a score, and a synced checkpoint.
  void report_warmed();
  void report_mark(const StepScore& mark) { report(MarkReport{running_, mark}, true); }
  void report_saved(Checkpoint checkpoint);
  // Returns the newest of the order's checkpoints that is intact, or null. It reports each newer one as
  // damaged, and adds a note to `result`.
  const Checkpoint* choose_checkpoint(const RunOrder& order, AttemptResult& result);
  // Reports the result of the running attempt. Only a follower gives a `blame_score`, which is higher the
  // more likely its own ranks are to have caused a failure.
  void end(AttemptResult result, uint32_t blame_score = 0);

  os::FileSystem& files() const { return files_; }
  const RunLayout& layout() const { return layout_; }
  const TerminationRequest& termination() const { return termination_; }
  // Returns the status that the running attempt gets if it is cancelled: `cancelled`, `stopped` or `paused`.
  Status cancelled_status() const { return cancelled_status_; }
  // Returns whether the coordinator has said that this pilot's job is being preempted.
  bool is_preempted() const { return is_preempted_; }
  // These two return what the coordinator has passed on from the cluster. See LeaveOrder.
  const WorkerEnding& job_ending() const { return job_ending_; }
  bool has_lost_node() const { return has_lost_node_; }
  bool is_done() const { return leaving_ && running_ == 0; }
  bool has_attempt() const { return running_ != 0; }
  // Returns whether the coordinator should be woken, because an urgent report was written since the last
  // call.
  bool take_has_urgent_report() { return std::exchange(has_urgent_report_, false); }

 private:
  struct KnownLaunchSpec {
    CommandBuilder builder;
    std::string directory;
  };

  void handle_order(Order order);
  void check_run_folder();
  void release(Ticket through);
  // Appends a report. If the disk refuses it, it is kept for the next flush(), and only that call throws.
  void report(const Report& report, bool urgent);
  void flush();

  os::FileSystem& files_;
  RunLayout layout_;
  MessageReader<Order> orders_;
  std::string orders_path_;
  std::string reports_path_;
  bool has_lost_run_ = false;
  std::unique_ptr<os::AppendFile> reports_;  // a local worker keeps it open between heartbeats
  std::string unsent_;
  bool is_remote_ = true;
  std::map<uint32_t, KnownLaunchSpec> launch_specs_;
  std::deque<RunOrder> queue_;
  Ticket running_ = 0;  // 0 while no attempt runs
  Ticket released_through_ = 0;
  const LaunchSpec* running_launch_spec_ = nullptr;
  std::optional<TimeLimit> time_limit_;
  Ticket last_begun_ = 0;
  bool has_whole_job_ = false;  // the running attempt began with nearly all of its job's time
  Instant last_busy_{};
  Duration suspended_{};
  uint32_t saves_ = 0;
  TerminationRequest termination_;
  Status cancelled_status_ = Status::cancelled;
  bool leaving_ = false;
  bool is_preempted_ = false;
  WorkerEnding job_ending_;
  bool has_lost_node_ = false;
  bool has_urgent_report_ = false;
  Instant last_heartbeat_{};
};

}  // namespace onward
