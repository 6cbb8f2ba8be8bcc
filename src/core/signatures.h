#pragma once

#include <string_view>

#include "core/facts.h"

// What single lines of a log mean. docs/failures.md lists them.
namespace onward {

enum class Meaning : uint8_t {
  ordinary,   // the trial getting on with its work
  detail,     // part of a traceback or a report, or something that only looks like a failure
  recovery,   // the trial is past what came before
  chain,      // the next error was raised while the last was handled
  follow_on,  // a launcher or a peer telling of another's failure
  fault,      // of the infrastructure, though often the result of another's failure
  root_cause,
  weak_root_cause,  // a library failing to allocate, as it also does once the device is broken
  device_assertion,
};

struct Signature {
  Meaning meaning = Meaning::ordinary;
  Cause cause = Cause::none;
  bool from_outside = false;  // the kernel or the scheduler says so, not the trial
};

// `line` has no colour codes.
Signature signature_of(std::string_view line);

// A quick test, which is false for most logs, of whether any line could tell of out-of-memory.
bool may_mention_oom(std::string_view text);

}  // namespace onward
