#pragma once

#include <string>

#include "analysis/row.h"
#include "store/run_folder.h"

namespace onward {

// Returns a shell command that runs the trial as its latest attempt ran, but from step 0 and in a scratch
// folder. It returns "" if the recorded spec lacks the trial's scenario.
std::string repeat_command(const RunFolder& run, const Row& row);

// A cache of a run's loaded specs, by their position in State::specs.
using LoadedSpecs = std::map<size_t, Spec>;
// Returns the same, and loads each spec only once over many calls.
std::string repeat_command(const RunFolder& run, const Row& row, LoadedSpecs& specs);

}  // namespace onward
