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
  Sentinel(ProcessTree& tree, Urge urge, Peers peers) : urge_(urge), peers_(peers) {
    std::tie(ours_, theirs_) = os::Doorbell::pair();
    thread_ = std::thread([this, &tree] { watch(tree); });
  }
  ~Sentinel() {
    pass({KillReason::shutdown, true}, Peers::done);  // matters only when an error brings us here early
    thread_.join();
  }

  int fd() const { return ours_.fd(); }

  void pass(Urge urge, Peers peers) {
    const std::lock_guard lock(mutex_);
    if (urge.reason == urge_.reason && urge.force == urge_.force && peers == peers_) return;
    urge_ = urge;
    peers_ = peers;
    ours_.ring();
  }

  bool is_done() {
    if (!ours_.answer()) return false;
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    return true;
  }

 private:
  Urge urge() {
    const std::lock_guard lock(mutex_);
    return urge_;
  }

  void watch(ProcessTree& tree) {
    try {
      for (os::Poller poller(std::array{tree.fd(), theirs_.fd()}); !tree.advance(urge(), peers_);) {
        poller.wait_until(tree.due());
        if (poller.ready(1)) theirs_.answer();
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      error_ = std::current_exception();
    }
    theirs_.ring();
  }

  os::Doorbell ours_;
  os::Doorbell theirs_;
  std::mutex mutex_;
  Urge urge_;
  std::atomic<Peers> peers_;
  std::exception_ptr error_;
  std::thread thread_;
};

// Its entries are `first`, the contact's two, and then the captures.
os::Poller poller_for(int first, const Contact& contact, std::span<Capture> captures) {
  std::vector<int> fds{first, contact.fds()[0], contact.fds()[1]};
  for (const Capture& capture : captures) fds.push_back(capture.fd());
  return os::Poller(fds);
}

constexpr size_t kFirstCapture = 3;

}  // namespace

void supervise(ProcessTree& tree, Contact& contact, const Watch& watch) {
  const auto urge = [&] {
    const Urge ordered = watch.tracker ? watch.tracker->temper(contact.worker().urge())
                                       : contact.worker().urge().for_one_that_cannot_save();
    if (ordered.force || (watch.heeds_urge && ordered.reason != KillReason::none)) return ordered;
    return watch.monitor && watch.monitor->has_stalled() ? Urge{KillReason::stall} : Urge{};
  };
  const auto peers = [&] { return watch.followers ? watch.followers->standing() : Peers::done; };
  const auto next_chore = [&] {
    return std::min({contact.due(), watch.monitor ? watch.monitor->due() : kNever,
                     watch.tracker ? watch.tracker->due() : kNever,
                     watch.followers ? watch.followers->due() : kNever});
  };

  // Most short trials end before there is anything else to do, and so never cost a thread.
  os::Poller poller = poller_for(tree.fd(), contact, watch.captures);
  if (urge().reason == KillReason::none) poller.wait_until(std::min(tree.due(), next_chore()));
  if (tree.advance(urge(), peers())) return;

  Sentinel sentinel(tree, urge(), peers());
  for (bool done = false; !done; done = poller.ready(0) && sentinel.is_done()) {
    poller = poller_for(sentinel.fd(), contact, watch.captures);
    poller.wait_until(next_chore());
    const Instant polled_at = os::now();
    for (size_t i = 0; i < watch.captures.size(); ++i) {
      if (poller.ready(kFirstCapture + i)) watch.captures[i].copy();
    }
    if (watch.monitor) watch.monitor->look(polled_at);
    if (watch.tracker) watch.tracker->look(polled_at);
    if (watch.followers) watch.followers->look(polled_at, tree.is_ending());
    if (poller.ready(1) || poller.ready(2) || polled_at >= contact.due()) contact.attend();
    sentinel.pass(urge(), peers());
  }
}

}  // namespace onward
