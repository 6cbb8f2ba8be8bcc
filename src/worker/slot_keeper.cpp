#include "worker/slot_keeper.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "os/clock.h"
#include "os/processes.h"
#include "os/signals.h"
#include "os/spawn.h"
#include "os/terminal.h"
#include "store/message_log.h"

namespace onward {
namespace {

class SlotKeeper {
 public:
  SlotKeeper(const RunLayout& layout, const std::string& first, const SlotArguments& arguments)
      : layout_(layout), arguments_(arguments), orders_(os::disk(), layout.orders(first)) {
    os::adopt_orphans();
    start(first);
  }

  int run(Duration max_idle) {
    using std::chrono::milliseconds;
    while (!slots_.empty()) {
      // Each poll is a request to a file server, and most slots are ordered soon after the last one.
      const Duration pause =
          std::clamp<Duration>((os::now() - last_start_) / 10, milliseconds(10), milliseconds(250));
      os::Poller(std::array{signals_.fd()}).wait_until(os::now() + pause);
      const Instant now = os::now();
      pass_signals_on(now);
      read_orders();
      reap();
      for (auto& [pid, slot] : slots_) {
        if (slot.socket.answer()) last_busy_ = now;
      }
      is_closing_ = is_closing_ || now - last_busy_.value_or(now) > max_idle;
      if (is_closing_) hang_up();
    }
    return exit_code_;
  }

 private:
  struct Slot {
    std::string worker;
    os::Process process;
    os::WakeupSocket socket;
  };

  // A worker is started even while the job is closing, so that it can give back what it was assigned.
  void start(const std::string& worker) {
    if (!started_.insert(worker).second) return;
    auto [ours, theirs] = os::WakeupSocket::pair();
    if (is_closing_) ours = {};
    const os::Environment environment = os::Environment::inherited();
    const os::Spawned child = os::spawn({.argv = arguments_(worker),
                                         .environment = &environment,
                                         .stdout_fd = 1,
                                         .stderr_fd = 2,
                                         .stdin_fd = theirs.fd(),
                                         .program = os::kOwnProgram,
                                         .tie = os::ChildKind::companion});
    if (child.pid == 0) throw cannot_go_on("cannot start a worker: {}.", child.refusal);
    slots_[child.pid] = {worker, {child.pid, os::identify(child.pid).start_ticks}, std::move(ours)};
    last_start_ = os::now();
  }

  void read_orders() {
    try {
      for (const Order& order : orders_.read_new()) {
        if (const auto* slot = std::get_if<SlotOrder>(&order)) start(slot->worker);
      }
    } catch (const Error& error) {
      // An error here is no reason to end the trials that are running.
      if (!std::exchange(is_closing_, true)) os::write_err(fmt::format("error: {}\n", error.what()));
    }
  }

  void pass_signals_on(Instant now) {
    while (const auto signal = signals_.take()) {
      // The time for which the job was suspended was not idle.
      if (*signal == SIGCONT && last_busy_) last_busy_ = now;
      if (*signal == SIGCONT || *signal == SIGCHLD) continue;
      is_closing_ = was_signalled_ = true;
      for (const auto& [pid, slot] : slots_) os::send_signal(slot.process, *signal);
    }
  }

  void reap() {
    std::map<std::string, int> killed;
    while (const auto exit = os::reap(os::kAnyChild)) {
      const auto slot = slots_.extract(exit->pid);
      if (!slot) continue;
      is_closing_ = true;
      if (exit->code == 0) continue;
      exit_code_ = static_cast<int>(ExitCode::cannot_go_on);
      if (exit->signal) killed.emplace(slot.mapped().worker, *exit->signal);
    }
    if (exit_code_ == 0) return;
    std::set<int> living;
    for (const auto& [pid, slot] : slots_) living.insert(pid);
    for (const os::Process& orphan : os::descendants_of(os::own_pid(), living)) {
      os::send_signal(orphan, SIGKILL);
    }
    for (const auto& [worker, signal] : killed) report_killed(worker, signal);
  }

  // The job goes on, so the coordinator would otherwise learn of it only from a minute of silence.
  void report_killed(const std::string& worker, int signal) const {
    const std::string how = fmt::format("worker {} was {}", worker, os::describe_exit({}, signal));
    os::write_err(how + "\n");
    try {
      // If the job is ending, the cluster has the better account.
      if (!was_signalled_) append_to_log(os::disk(), layout_.reports(worker), Report(KilledReport{how}));
    } catch (const Error& error) {
      os::write_err(fmt::format("error: {}\n", error.what()));
    }
  }

  void hang_up() {
    for (auto& [pid, slot] : slots_) slot.socket = {};
  }

  const RunLayout& layout_;
  const SlotArguments& arguments_;
  MessageReader<Order> orders_;
  os::SignalQueue signals_{SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGCONT, SIGCHLD};
  std::map<int, Slot> slots_;  // The key is the pid.
  std::set<std::string> started_;
  Instant last_start_{};
  std::optional<Instant> last_busy_;  // It is absent until the first worker has arrived.
  bool is_closing_ = false;
  bool was_signalled_ = false;
  int exit_code_ = 0;
};

}  // namespace

int keep_slots(const RunLayout& layout, const std::string& first, Duration max_idle,
               const SlotArguments& arguments) {
  return SlotKeeper(layout, first, arguments).run(max_idle);
}

}  // namespace onward
