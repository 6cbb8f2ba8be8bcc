#pragma once

#include <string_view>

#include "base/status.h"

// Classifies single lines of a log, without looking at their neighbours. docs/failures.md gives the rules.
namespace onward {

// The kinds of line that LogEnding tells apart.
enum class Meaning : uint8_t {
  // Lines that report no error.
  ordinary,
  progress,   // a step or an epoch, which shows that the trial is still at work
  detail,     // part of a report, or something that only looks like a failure
  frame,      // a frame of a Python traceback
  hint,       // advice, or a report's boilerplate, which is never evidence
  complaint,  // it has a word such as "failed", but no form that is known to end a program
  recovery,   // the trial is past what came before

  // Lines that introduce the next error.
  heading,   // the next line is its message
  rethrow,   // it wraps the last error
  handling,  // it was raised while the last error was handled
  cleanup,   // it was raised while the program shut down

  // Lines that report another process's failure.
  follow_on,  // from a launcher or a peer
  self_kill,  // from a parent that now kills itself
  fault,      // from the infrastructure, which may also be the one that failed

  // Errors.
  root_cause,
  vague_error,      // says what failed but not why, as a wrapper does
  warning,          // an out-of-memory that was logged as a warning
  weak_root_cause,  // a library failing to allocate, as it also does once the device is broken
  device_error,     // a kernel's bug, after which every call to the device fails
};

// The classification of one line: its kind, and the cause that it points to, if any.
struct Signature {
  Meaning meaning = Meaning::ordinary;
  Cause cause = Cause::none;
  bool from_outside = false;      // the kernel or the scheduler says so, not the trial
  bool is_cause_assumed = false;  // memory ran out, but the line does not say which
};

// Classifies a line, which must have no colour codes. Text that the line only cites gives no cause.
Signature signature_of(std::string_view line);

// Returns whether `line` has the form of a Python exception of any name. Only its place after the frames of a
// traceback tells it from ordinary output.
bool has_form_of_exception(std::string_view line);

}  // namespace onward
