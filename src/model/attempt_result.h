#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/compact_optional.h"
#include "base/status.h"
#include "base/text.h"
#include "base/units.h"

namespace onward {

// Why Onward ended an attempt. It is recorded separately from how the attempt's process exited.
enum class KillReason : uint8_t {
  none,
  timeout,     // It ran for longer than `timeout`.
  stall,       // It wrote nothing for `stall_timeout`.
  memory,      // It exceeded its memory limit.
  stop,        // The run was stopped.
  cancel,      // The trial was cancelled by a user, or stopped by ASHA or PBT.
  shutdown,    // Something other than Onward signalled the worker to end.
  pause,       // It reached its stop step, or PBT paused it.
  time_limit,  // Its Slurm job neared the time limit, or its pod passed a limit of its own.
};

constexpr std::array<std::string_view, 9> kKillReasonNames{"",       "timeout",  "stall", "memory",    "stop",
                                                           "cancel", "shutdown", "pause", "time_limit"};

// What a worker observed of one attempt: its measurements, how it exited, and the evidence for why.
// classify() derives the attempt's status from this.
struct AttemptResult {
  Timestamp started_at{};
  std::optional<Duration> wall;  // absent, with the other measurements, if the command never ran
  Duration lasted{};             // for a lost attempt, the time until its last sign of life
  Duration start_up{};           // for a resumed attempt, the time until its first step
  Duration
      import_time{};  // for a Python script that started cold, an estimate of the time that its imports took
  Duration user{};
  Duration system{};
  uint64_t max_rss_bytes = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  KillReason killed = KillReason::none;
  std::optional<Status> declared;  // the status that the trial, or a `classify` rule, gave
  Cause cause = Cause::none;
  bool could_save = false;            // it has checkpoints, or its spec expects them
  bool started_over = false;          // it trained from step 0 although it was given a checkpoint
  bool started_warm = false;          // its `wall` has no start-up of Python, because of `preload` or `reuse`
  bool had_whole_job = false;         // a job's time limit ended it, though it had nearly all of that time
  bool keeps_service = false;         // its service is still running, for the worker's next attempt
  uint32_t rank = 0;                  // the rank that the exit status and the evidence are from
  CompactOptional<std::string> node;  // that rank's node, if it is not the worker's
  CompactOptional<Strings> failing_gpus;  // the UUIDs of GPUs that were lost, or had new ECC errors
  CompactOptional<Strings> filled_gpus;   // after an out-of-memory, the UUIDs of GPUs that others had filled
  // The lengths of rank 0's raw files. They reveal a file that was later cut short or has grown.
  uint64_t stdout_bytes = 0;
  uint64_t stderr_bytes = 0;
  uint64_t metrics_bytes = 0;
  CompactOptional<std::string> evidence;  // the line that best explains a bad ending
  CompactOptional<std::string> note;      // something to know that did not decide the outcome
  // If its service failed to start, so that the command never ran, that service's log in the run folder.
  CompactOptional<std::string> failed_service;
  // Why it gave ASHA or PBT no score although it had its chance. It is empty if it gave one.
  CompactOptional<std::string> score_problem;

  bool succeeded() const { return exit_code == 0 && killed == KillReason::none; }
  Duration duration() const { return wall.value_or(lasted); }
  // Returns the signal that ended the command, or 0. A shell reports its child's signal as exit code 128 + N.
  int fatal_signal() const { return signal.value_or(exit_code > 128 ? exit_code.value_or(0) - 128 : 0); }
  // Returns the evidence, or the note if there is no evidence.
  const std::string& explanation() const { return evidence.empty() ? *note : *evidence; }
  // Appends `text` to the note, unless it is empty or is there already.
  void add_note(std::string_view text) {
    if (!contains(*note, text)) note = *note + (note.empty() ? "" : "; ") + std::string(text);
  }
};

// Returns whether the attempt ran out of memory on a GPU that other processes had filled. That says nothing
// about the trial, so it is never the trial's result.
inline bool is_oom_on_filled_gpu(Status status, const AttemptResult& result) {
  return status == Status::oom && !result.filled_gpus.empty();
}

// Returns whether the attempt lost its worker, to a crash, a shutdown or a time limit. Losses have a retry
// budget of their own, while a stop that the user asked for counts against none.
inline bool is_loss(Status status, const AttemptResult& result) {
  return status == Status::lost || result.killed == KillReason::shutdown ||
         result.killed == KillReason::time_limit;
}
// Returns whether a fault of the infrastructure, such as the network or a GPU, interrupted the attempt.
// Faults have a retry budget of their own too.
inline bool is_fault(Status status, const AttemptResult& result) {
  return status == Status::interrupted && (result.killed == KillReason::none || result.cause == Cause::gpu);
}

}  // namespace onward
