#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/event_recorder.h"
#include "model/state.h"
#include "store/layout.h"
#include "store/message_log.h"

namespace onward {

// How long a process on another host may be silent before it counts as dead.
constexpr Duration kHeartbeatTimeout = std::chrono::seconds(60);

// Follows the reports and the lives of a run's workers, for a coordinator and for a mere reader alike.
class WorkerWatch {
 public:
  using Probe = std::function<WorkerHealth(const WorkerState& worker)>;

  WorkerWatch(os::FileSystem& files, RunLayout layout) : files_(files), layout_(std::move(layout)) {}

  // Records all that is new. Returns the faults for which workers have given up, by worker.
  std::map<std::string, std::string> collect(EventRecorder& recorder, const Probe& probe, Instant now);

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

// Returns what this host alone can tell of a worker. A pilot's health is unknown, because only its back end
// can say whether and why it has ended.
WorkerHealth probe_locally(const WorkerState& worker);

}  // namespace onward
