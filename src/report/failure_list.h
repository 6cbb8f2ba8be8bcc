#pragma once

#include <span>
#include <string>

#include "store/run_folder.h"

namespace onward {

// The failed trials, with those that failed alike as one: each cause, and the command to look further.
std::string describe_failures(const RunFolder& run, std::span<const TrialId> failures);

}  // namespace onward
