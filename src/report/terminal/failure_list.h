#pragma once

#include <span>
#include <string>

#include "store/run_folder.h"

namespace onward {

// Returns the `onward logs` or `onward show` command that best shows why a trial ended. The trial must have
// an attempt that started.
std::string logs_hint(const RunFolder& run, const Trial& trial);

// Returns lines that list the failures, with those that failed alike as one entry. Each entry has its
// evidence and a command that shows more.
std::string describe_failures(const RunFolder& run, std::span<const TrialId> failures);

}  // namespace onward
