#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "core/messages.h"
#include "store/layout.h"
#include "store/message_log.h"
#include "worker/lease.h"
#include "worker/urge.h"

namespace onward {

struct Task {
  RunOrder order;
  const Invoker* invoker = nullptr;
  std::string directory;
};

// A worker's side of the protocol: which attempt is next, and what to report. It starts no process and
// reads no clock, so that it runs as well on a simulated machine.
class Worker {
 public:
  static constexpr Duration kHeartbeat = std::chrono::seconds(5);

  Worker(os::FileSystem& files, const RunLayout& layout, const std::string& name)
      : Worker(files, layout, layout.orders(name), layout.reports(name)) {}
  Worker(os::FileSystem& files, RunLayout layout, const std::string& orders, const std::string& reports);

  // Makes it a pilot.
  void arrive(Site site, const Lease& lease, Instant now);
  // Whether there were any.
  bool read_orders();
  // Starts nothing more, and gives back what is queued.
  void leave(const std::string& fault = "");
  void interrupt(Urge urge);
  // For its heartbeat and its lease.
  void keep_time(Instant now);

  // Reports the next attempt as started, and returns it.
  std::optional<Task> begin(Timestamp at, Instant now);
  void warmed();
  void marked(const Mark& mark) { report(MarkReport{running_, mark}, true); }
  void saved(Checkpoint checkpoint);
  // The last of the order's checkpoints that is intact, if any is. It reports the others.
  const Checkpoint* choose_checkpoint(const RunOrder& order, Facts& facts);
  void end(Facts facts, uint32_t suspicion = 0);

  const Urge& urge() const { return urge_; }
  bool is_done() const { return leaving_ && running_ == 0; }
  bool has_attempt() const { return running_ != 0; }
  // Whether anything was reported, since the last call, that a coordinator should hear of at once.
  bool take_urgent_news() { return std::exchange(urgent_news_, false); }

 private:
  struct KnownRecipe {
    Invoker invoker;
    std::string directory;
  };

  void obey(Order order);
  void release(Ticket through);
  void report(const Report& report, bool urgent);

  os::FileSystem& files_;
  RunLayout layout_;
  MessageReader<Order> orders_;
  std::unique_ptr<os::AppendFile> reports_;
  std::map<uint32_t, KnownRecipe> recipes_;
  std::deque<RunOrder> queue_;
  Ticket running_ = 0;
  Ticket released_through_ = 0;
  const Recipe* running_recipe_ = nullptr;
  std::optional<Lease> lease_;
  bool has_begun_any_ = false;
  bool has_whole_job_ = false;
  Instant last_busy_{};
  uint32_t saves_ = 0;
  Urge urge_;
  bool leaving_ = false;
  bool urgent_news_ = false;
  Instant last_beat_{};
};

}  // namespace onward
