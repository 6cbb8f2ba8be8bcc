#pragma once

#include <span>
#include <string>

#include "store/run_folder.h"

namespace onward {

// The command that best shows why a trial ended.
std::string look_further(const RunFolder& run, const Trial& trial);

// The failed trials, with those that failed alike as one: each cause, and the command to look further.
std::string describe_failures(const RunFolder& run, std::span<const TrialId> failures);

}  // namespace onward
