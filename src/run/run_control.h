#pragma once

#include <map>

#include "run/coordinator_process.h"
#include "store/ownership.h"

namespace onward {

// Owns a free run for as long as `act` takes, starts nothing, and journals what its ledger holds. Returns as
// CoordinatorProcess::close does.
Strings run_temporary_coordinator(RunFolder& run, const std::function<void(CoordinatorProcess&)>& act);

// The other two ask the run's coordinator, or stand in for one if there is none, and return when the deed is
// done.

// Returns whether anything was running.
bool stop_run(const std::string& run_folder, bool force, const OnWait& on_wait);

// Returns how each ended, since one may finish first.
std::map<TrialId, Status> cancel_trials(const std::string& run_folder, const std::vector<TrialDef>& trials,
                                        const OnWait& on_wait);

}  // namespace onward
