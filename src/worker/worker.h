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

struct Task {
  RunOrder order;
  const CommandBuilder* builder = nullptr;
  std::string directory;
};

// A worker's side of the protocol: which attempt is next, and what to report. It starts no process and
// reads no clock, so that it runs as well on a simulated machine.
class Worker {
 public:
  static constexpr Duration kHeartbeat = std::chrono::seconds(5);

  Worker(os::FileSystem& files, const RunLayout& layout, const std::string& name)
      : Worker(files, layout, layout.orders(name), layout.reports(name)) {
    is_remote_ = false;
  }
  Worker(os::FileSystem& files, RunLayout layout, const std::string& orders, const std::string& reports);

  // Makes it a pilot.
  void arrive(WorkerLocation location, const TimeLimit& time_limit, Instant now);
  // Whether there were any.
  bool read_orders();
  // Starts nothing more, and gives back what is queued.
  void leave();
  // The same for a `fault` that it cannot work on with. Any attempt is over, and is not to blame.
  void give_up(const std::string& fault, Timestamp at);
  void interrupt(TerminationRequest termination);
  // For its heartbeat and its lease.
  void keep_time(Instant now);
  // When its lease will next make it act.
  Instant next_call() const;
  void shift_time_limit(Duration by);
  void note_suspension(Duration length) { suspended_ += running_ != 0 ? length : Duration(); }

  // Reports the next attempt as started, and returns it.
  std::optional<Task> begin(Timestamp at, Instant now);
  void warmed();
  void marked(const StepScore& mark) { report(MarkReport{running_, mark}, true); }
  void saved(Checkpoint checkpoint);
  // The last of the order's checkpoints that is intact, if any is. It reports the others.
  const Checkpoint* choose_checkpoint(const RunOrder& order, AttemptResult& result);
  void end(AttemptResult result, uint32_t blame_score = 0);

  os::FileSystem& files() const { return files_; }
  const RunLayout& layout() const { return layout_; }
  const TerminationRequest& termination() const { return termination_; }
  bool is_done() const { return leaving_ && running_ == 0; }
  bool has_attempt() const { return running_ != 0; }
  // Whether anything was reported, since the last call, that a coordinator should hear of at once.
  bool take_urgent_news() { return std::exchange(urgent_news_, false); }

 private:
  struct KnownLaunchSpec {
    CommandBuilder builder;
    std::string directory;
  };

  void obey(Order order);
  void check_run_folder();
  void release(Ticket through);
  // It never throws: what the disk refuses is kept for flush(), which does.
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
  Ticket running_ = 0;
  Ticket released_through_ = 0;
  const LaunchSpec* running_launch_spec_ = nullptr;
  std::optional<TimeLimit> time_limit_;
  Ticket last_begun_ = 0;
  bool has_whole_job_ = false;
  Instant last_busy_{};
  Duration suspended_{};
  uint32_t saves_ = 0;
  TerminationRequest termination_;
  bool leaving_ = false;
  bool urgent_news_ = false;
  Instant last_beat_{};
};

}  // namespace onward
