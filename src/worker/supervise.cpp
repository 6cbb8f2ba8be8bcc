#include "worker/supervise.h"

#include <exception>
#include <mutex>
#include <thread>

#include "os/clock.h"

namespace onward {
namespace {

// Advances the tree on a thread of its own, so that a slow disk delays neither a timeout nor a time stamp.
class Sentinel {
 public:
  Sentinel(ProcessTree& tree, TerminationRequest termination, Peers peers)
      : termination_(termination), peers_(peers) {
    std::tie(ours_, theirs_) = os::WakeupSocket::pair();
    thread_ = std::thread([this, &tree] { watch(tree); });
  }
  ~Sentinel() {
    pass({KillReason::shutdown, true}, Peers::done);  // matters only when an error brings us here early
    thread_.join();
  }

  int fd() const { return ours_.fd(); }

  void pass(TerminationRequest termination, Peers peers) {
    const std::lock_guard lock(mutex_);
    if (termination.reason == termination_.reason && termination.force == termination_.force &&
        peers == peers_)
      return;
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

  void watch(ProcessTree& tree) {
    try {
      for (os::Poller poller(std::array{tree.fd(), theirs_.fd()}); !tree.advance(termination(), peers_);) {
        poller.wait_until(tree.due());
        if (poller.ready(1)) theirs_.answer();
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

// Its entries are `first`, the contact's two, and then the captures.
os::Poller poller_for(int first, const CoordinatorLink& link, std::span<OutputCapture> captures) {
  std::vector<int> fds{first, link.fds()[0], link.fds()[1]};
  for (const OutputCapture& capture : captures) fds.push_back(capture.fd());
  return os::Poller(fds);
}

constexpr size_t kFirstCapture = 3;

}  // namespace

void supervise(ProcessTree& tree, CoordinatorLink& link, const Observers& watch) {
  const auto termination = [&] {
    const TerminationRequest ordered = watch.tracker
                                           ? watch.tracker->adjust_termination(link.worker().termination())
                                           : link.worker().termination().for_one_that_cannot_save();
    if (ordered.force || (watch.obeys_termination && ordered.reason != KillReason::none)) return ordered;
    return watch.monitor && watch.monitor->has_stalled() ? TerminationRequest{KillReason::stall}
                                                         : TerminationRequest{};
  };
  const auto peers = [&] { return watch.remote_nodes ? watch.remote_nodes->standing() : Peers::done; };
  const auto next_chore = [&] {
    return std::min({link.due(), watch.monitor ? watch.monitor->due() : kNever,
                     watch.tracker ? watch.tracker->due() : kNever,
                     watch.remote_nodes ? watch.remote_nodes->due() : kNever});
  };

  // Most short trials end before there is anything else to do, and so never cost a thread.
  os::Poller poller = poller_for(tree.fd(), link, watch.captures);
  if (termination().reason == KillReason::none) poller.wait_until(std::min(tree.due(), next_chore()));
  if (tree.advance(termination(), peers())) return;

  Sentinel sentinel(tree, termination(), peers());
  for (bool done = false; !done; done = poller.ready(0) && sentinel.is_done()) {
    poller = poller_for(sentinel.fd(), link, watch.captures);
    poller.wait_until(next_chore());
    const Instant polled_at = os::now();
    for (size_t i = 0; i < watch.captures.size(); ++i) {
      if (poller.ready(kFirstCapture + i)) watch.captures[i].copy();
    }
    if (watch.monitor) watch.monitor->look(polled_at);
    if (watch.tracker) watch.tracker->look(polled_at);
    if (watch.remote_nodes) watch.remote_nodes->look(polled_at, tree.is_ending());
    if (poller.ready(1) || poller.ready(2) || polled_at >= link.due()) link.handle_input();
    sentinel.pass(termination(), peers());
  }
}

}  // namespace onward
