#include "worker/supervise.h"

#include <exception>
#include <mutex>
#include <thread>

#include "os/clock.h"

namespace onward {
namespace {

// Advances the tree on a thread of its own, so that a slow disk delays neither a timeout nor a time stamp.
// The main thread calls its public functions.
class TreeThread {
 public:
  TreeThread(ProcessTree& tree, TerminationRequest termination, Peers peers)
      : termination_(termination), peers_(peers) {
    std::tie(ours_, theirs_) = os::WakeupSocket::pair();
    thread_ = std::thread([this, &tree] { run(tree); });
  }
  ~TreeThread() {
    update({KillReason::shutdown, true}, Peers::done);  // matters only if an exception left the tree running
    thread_.join();
  }

  int fd() const { return ours_.fd(); }

  void update(TerminationRequest termination, Peers peers) {
    const std::lock_guard lock(mutex_);
    if (termination.reason == termination_.reason && termination.force == termination_.force &&
        peers == peers_) {
      return;
    }
    termination_ = termination;
    peers_ = peers;
    ours_.notify();
  }

  bool is_done() {
    if (!ours_.answer()) return false;
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    return true;
  }

 private:
  TerminationRequest termination() {
    const std::lock_guard lock(mutex_);
    return termination_;
  }

  void run(ProcessTree& tree) {
    try {
      while (!tree.advance(termination(), peers_)) {
        os::Poller poller(std::array{theirs_.fd(), tree.fds()[0], tree.fds()[1]});
        poller.wait_until(tree.due());
        if (poller.ready(0)) theirs_.answer();
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      error_ = std::current_exception();
    }
    theirs_.notify();
  }

  os::WakeupSocket ours_;
  os::WakeupSocket theirs_;
  std::mutex mutex_;
  TerminationRequest termination_;
  std::atomic<Peers> peers_;
  std::exception_ptr error_;
  std::thread thread_;
};

// Returns a poller whose entries are the two of `first`, the link's two, and then the captures.
os::Poller poller_for(std::array<int, 2> first, const CoordinatorLink& link,
                      std::span<OutputCapture> captures) {
  std::vector<int> fds{first[0], first[1], link.fds()[0], link.fds()[1]};
  for (const OutputCapture& capture : captures) fds.push_back(capture.fd());
  return os::Poller(fds);
}

constexpr size_t kFirstCapture = 4;
constexpr Duration kServiceCheckInterval = std::chrono::milliseconds(200);

}  // namespace

void supervise(ProcessTree& tree, CoordinatorLink& link, const Observers& observers) {
  const auto termination = [&] {
    const TerminationRequest ordered =
        observers.tracker ? observers.tracker->adjust_termination(link.worker().termination())
                          : link.worker().termination().unless_only_to_save();
    if (ordered.force || (observers.obeys_termination && ordered.reason != KillReason::none)) return ordered;
    const bool has_stalled = (observers.monitor && observers.monitor->has_stalled()) ||
                             (observers.service && observers.service->has_exited());
    return has_stalled ? TerminationRequest{KillReason::stall} : TerminationRequest{};
  };
  const auto peers = [&] { return observers.remote_nodes ? observers.remote_nodes->status() : Peers::done; };
  const auto next_poll = [&] {
    return std::min({link.due(), observers.monitor ? observers.monitor->due() : kNever,
                     observers.tracker ? observers.tracker->due() : kNever,
                     observers.remote_nodes ? observers.remote_nodes->due() : kNever,
                     observers.service ? os::now() + kServiceCheckInterval : kNever});
  };

  // Most short trials end before there is anything else to do, and so never cost a thread.
  os::Poller poller = poller_for(tree.fds(), link, observers.captures);
  if (termination().reason == KillReason::none) poller.wait_until(std::min(tree.due(), next_poll()));
  if (tree.advance(termination(), peers())) return;

  TreeThread tree_thread(tree, termination(), peers());
  for (bool done = false; !done; done = poller.ready(0) && tree_thread.is_done()) {
    poller = poller_for({tree_thread.fd(), -1}, link, observers.captures);
    poller.wait_until(next_poll());
    const Instant polled_at = os::now();
    for (size_t i = 0; i < observers.captures.size(); ++i) {
      if (poller.ready(kFirstCapture + i)) observers.captures[i].copy();
    }
    if (observers.monitor) observers.monitor->poll(polled_at);
    if (observers.tracker) observers.tracker->poll(polled_at);
    if (observers.remote_nodes) observers.remote_nodes->poll(link.worker(), polled_at, tree.is_ending());
    if (poller.ready(2) || poller.ready(3) || polled_at >= link.due()) link.handle_input();
    tree_thread.update(termination(), peers());
  }
}

}  // namespace onward
