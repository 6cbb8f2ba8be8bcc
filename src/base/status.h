#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace onward {

// The status of a trial or of an attempt. Only an attempt can be `interrupted` or `lost`. The order matters
// to the functions below, and docs/failures.md defines each value.
enum class Status : uint8_t {
  ok,
  stopped,
  oom,
  skipped,
  cancelled,
  failed,
  timeout,
  stalled,
  diverged,
  running,
  paused,
  pending,
  interrupted,
  lost,
};

constexpr std::array<std::string_view, 14> kStatusNames{
    "ok",      "stopped",  "oom",     "skipped", "cancelled", "failed",      "timeout",
    "stalled", "diverged", "running", "paused",  "pending",   "interrupted", "lost"};

constexpr std::string_view name_of(Status status) { return kStatusNames[static_cast<size_t>(status)]; }
std::optional<Status> status_named(std::string_view name);

// Returns whether a trial with this status is over, and will not run again unless the user asks.
constexpr bool is_finished(Status status) { return status <= Status::diverged; }
// Returns whether a trial with this status makes `onward run` exit with 1.
constexpr bool is_failure(Status status) { return status >= Status::failed && status <= Status::diverged; }

// Returns whether the status is a failure or an out-of-memory.
constexpr bool is_bad_ending(Status status) { return is_failure(status) || status == Status::oom; }

// What the kernel or the logs blame a bad ending on. It is `none` for an ordinary error of the trial's own.
enum class Cause : uint8_t {
  none,
  device_memory,
  host_memory,
  network,
  gpu,
  port,
  scheduler,
  shared_memory,
  disk_full
};

constexpr std::array<std::string_view, 9> kCauseNames{
    "", "device_memory", "host_memory", "network", "gpu", "port", "scheduler", "shared_memory", "disk_full"};

constexpr bool is_out_of_memory(Cause cause) {
  return cause == Cause::device_memory || cause == Cause::host_memory;
}
// Returns whether the cause is a fault of the machine or the cluster, so that the trial may be retried.
constexpr bool is_infrastructure(Cause cause) { return cause >= Cause::network && cause <= Cause::scheduler; }

// Holds a count for each Status. Several threads may read it, as long as none changes it.
class StatusCounts {
 public:
  uint64_t& operator[](Status status) { return counts_[static_cast<size_t>(status)]; }
  uint64_t operator[](Status status) const { return counts_[static_cast<size_t>(status)]; }

  // Calls `visit(status, count)` for each count above 0.
  template <class Visit>
  void for_each_present(Visit visit) const {
    for (size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] > 0) visit(static_cast<Status>(i), counts_[i]);
    }
  }
  // Returns the sum of the counts of the statuses that pass `test`.
  uint64_t count_if(bool (*test)(Status)) const;
  uint64_t total() const;

 private:
  std::array<uint64_t, kStatusNames.size()> counts_{};
};

}  // namespace onward
