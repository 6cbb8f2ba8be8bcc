#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/ledger.h"
#include "core/state.h"
#include "store/layout.h"
#include "store/message_log.h"

namespace onward {

// How long a process on another host may be silent before it counts as dead.
constexpr Duration kSilenceOfTheDead = std::chrono::seconds(60);

// Follows the reports and the lives of a run's workers, for a coordinator and for a mere reader alike.
class WorkerWatch {
 public:
  using Probe = std::function<Vitals(const WorkerState& worker)>;

  WorkerWatch(os::FileSystem& files, RunLayout layout) : files_(files), layout_(std::move(layout)) {}

  // Records all that is new. Returns the faults for which workers have given up, by worker.
  std::map<std::string, std::string> collect(Ledger& ledger, const Probe& probe, Instant now);

 private:
  struct Watched {
    MessageReader<Report> reports;
    Instant last_heard;
  };

  // When it, or the attempt that it had in hand, last wrote anything.
  Timestamp last_sign_of(const State& state, const WorkerState& worker) const;

  os::FileSystem& files_;
  RunLayout layout_;
  std::map<uint32_t, Watched> watched_;
  Instant last_look_{};
};

}  // namespace onward
