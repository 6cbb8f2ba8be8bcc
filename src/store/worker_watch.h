#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/event_recorder.h"
#include "model/state.h"
#include "store/layout.h"
#include "store/message_log.h"

namespace onward {

// A process on another host counts as dead once it has been silent for this long.
constexpr Duration kHeartbeatTimeout = std::chrono::seconds(60);

// Reads the reports of a run's live workers, and detects their deaths. The coordinator and the commands that
// only read a run both use it, so they reach the same state. It writes no file, and is not thread-safe.
class WorkerWatch {
 public:
  // Returns whether a worker is alive, and how it ended if that is known.
  using Probe = std::function<WorkerHealth(const WorkerState& worker)>;
  // How many bytes of each worker's reports have been read, by the worker's index.
  using Offsets = std::map<uint32_t, uint64_t>;

  WorkerWatch(os::FileSystem& files, RunLayout layout) : files_(files), layout_(std::move(layout)) {}

  // Records an event for each new report and each death. Returns the error of each worker that has given up,
  // by the worker's name.
  std::map<std::string, std::string> collect(EventRecorder& recorder, const Probe& probe, Instant now);

  Offsets offsets() const;
  // Makes the first collect() start at `offsets`. The state must hold all that was reported before them.
  void skip_to(Offsets offsets) { first_offsets_ = std::move(offsets); }

 private:
  struct Watched {
    MessageReader<Report> reports;
    Instant last_report_at;
  };

  // Returns when the worker, or the attempt that it was running, last wrote to a file.
  Timestamp last_activity_of(const State& state, const WorkerState& worker) const;

  os::FileSystem& files_;
  RunLayout layout_;
  Offsets first_offsets_;
  std::map<uint32_t, Watched> watched_;
  Instant last_collect_{};
};

// Returns what this host alone can tell of a worker. A pilot's health is unknown, because only its back end
// can say whether and why it has ended.
WorkerHealth probe_locally(const WorkerState& worker);

}  // namespace onward
