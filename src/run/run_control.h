#pragma once

#include <map>

#include "run/coordinator_process.h"
#include "store/ownership.h"

// Changes a run from outside `onward run`.
namespace onward {

// Owns a free run for as long as `act` takes, starts no trial, and journals the events that have been
// recorded. It returns what CoordinatorProcess::close returns.
std::optional<std::string> run_temporary_coordinator(RunFolder& run,
                                                     const std::function<void(CoordinatorProcess&)>& act);

// The next two functions ask the run's coordinator to act or, if there is none, act in its place. They return
// when it is done, and call `on_wait` if that takes long.

// Stops the run, and returns whether anything was running.
bool stop_run(const std::string& run_folder, bool force, const OnWait& on_wait);

// Cancels trials, and returns how each ended, since one may finish first.
std::map<TrialId, Status> cancel_trials(const std::string& run_folder, const std::vector<TrialDef>& trials,
                                        const OnWait& on_wait);

}  // namespace onward
