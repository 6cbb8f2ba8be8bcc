#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/compact_optional.h"
#include "base/status.h"
#include "base/text.h"
#include "base/units.h"

namespace onward {

// Why Onward ended an attempt, kept apart from how its process exited.
enum class KillReason : uint8_t {
  none,
  timeout,
  stall,
  memory,      // it passed its own limit
  stop,        // the run was told to stop
  cancel,      // the trial was
  shutdown,    // the worker was, by something other than Onward
  pause,       // it reached its stop step
  time_limit,  // of its Slurm job
};

constexpr std::array<std::string_view, 9> kKillReasonNames{"",       "timeout",  "stall", "memory",    "stop",
                                                           "cancel", "shutdown", "pause", "time_limit"};

// What the kernel or the logs blame a bad ending on, where that is more than an error of the trial's own.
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
constexpr bool is_infrastructure(Cause cause) { return cause >= Cause::network && cause <= Cause::scheduler; }

// What a worker saw of one attempt. A status is a judgement of these.
struct AttemptResult {
  Timestamp started_at{};
  std::optional<Duration> wall;  // absent, with the other measurements, if the command never ran
  Duration lasted{};             // for a lost attempt, until its last sign of life
  Duration start_up{};           // for a resumed attempt, until its first step
  Duration user{};
  Duration system{};
  uint64_t max_rss_bytes = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  KillReason killed = KillReason::none;
  std::optional<Status> declared;  // by the trial, or by a rule of `classify`
  Cause cause = Cause::none;
  bool could_save = false;                // it has checkpoints, or its spec expects them
  bool started_over = false;              // although it was given a checkpoint
  bool had_whole_job = false;             // before the job's time limit ended it
  uint32_t rank = 0;                      // the one that the exit status and the evidence are from
  CompactOptional<std::string> node;      // that rank's, if it is not the worker's
  CompactOptional<Strings> failing_gpus;  // the UUIDs that NVML blames
  CompactOptional<Strings> filled_gpus;  // for an out-of-memory, the UUIDs of which other processes held much
  // The lengths of the raw files, by which one that a power loss cut short is noticed.
  uint64_t stdout_bytes = 0;
  uint64_t stderr_bytes = 0;
  uint64_t metrics_bytes = 0;
  std::string evidence;               // the line that best explains a bad ending
  CompactOptional<std::string> note;  // something to know that did not decide the outcome

  bool succeeded() const { return exit_code == 0 && killed == KillReason::none; }
  Duration duration() const { return wall.value_or(lasted); }
  // A shell tells of its child's signal by its exit code. 0 if there was none.
  int fatal_signal() const { return signal.value_or(exit_code > 128 ? exit_code.value_or(0) - 128 : 0); }
  void add_note(std::string_view text) {
    if (!contains(*note, text)) note = *note + (note.empty() ? "" : "; ") + std::string(text);
  }
};

// Such an out-of-memory says nothing about the trial, so it is never the trial's result.
inline bool is_oom_on_filled_gpu(Status status, const AttemptResult& result) {
  return status == Status::oom && !result.filled_gpus.empty();
}

// Two kinds of interruption that each have a budget. One that the user asked for has none.
inline bool is_loss(Status status, const AttemptResult& result) {
  return status == Status::lost || result.killed == KillReason::shutdown ||
         result.killed == KillReason::time_limit;
}
inline bool is_fault(Status status, const AttemptResult& result) {
  return status == Status::interrupted && (result.killed == KillReason::none || result.cause == Cause::gpu);
}

}  // namespace onward
