#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "core/messages.h"
#include "store/layout.h"
#include "store/message_log.h"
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

  Worker(os::FileSystem& files, const RunLayout& layout, const std::string& name);

  void read_orders();
  // Starts nothing more, and gives back what is queued.
  void leave(const std::string& fault = "");
  void interrupt(Urge urge);
  void beat(Instant now);

  // Reports the next attempt as started, and returns it.
  std::optional<Task> begin(Timestamp at);
  void warmed();
  void marked(const Mark& mark) { report(MarkReport{running_, mark}, true); }
  void saved(Checkpoint checkpoint);
  // The last of the order's checkpoints that is intact, if any is. It reports the others.
  const Checkpoint* choose_checkpoint(const RunOrder& order, Facts& facts);
  void end(const Facts& facts);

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
  void release();
  void report(const Report& report, bool urgent);

  os::FileSystem& files_;
  RunLayout layout_;
  MessageReader<Order> orders_;
  std::unique_ptr<os::AppendFile> reports_;
  std::map<uint32_t, KnownRecipe> recipes_;
  std::deque<RunOrder> queue_;
  Ticket running_ = 0;
  uint32_t saves_ = 0;
  Urge urge_;
  bool leaving_ = false;
  bool urgent_news_ = false;
  Instant last_beat_{};
};

}  // namespace onward
