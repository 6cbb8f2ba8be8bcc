#pragma once

#include <map>
#include <string>

#include "coordinator/ownership.h"

// Both ask the run's coordinator, or stand in for one if there is none, and return when the deed is done.
namespace onward {

// Returns whether anything was running.
bool stop_run(const std::string& run_folder, bool force, const OnWait& on_wait);

// Returns how each ended, since one may finish first.
std::map<TrialId, Status> cancel_trials(const std::string& run_folder, const std::vector<TrialDef>& trials,
                                        const OnWait& on_wait);

}  // namespace onward
