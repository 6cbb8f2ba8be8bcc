#pragma once

#include <string>

#include "analysis/row.h"
#include "store/run_folder.h"

namespace onward {

// A shell command that runs the trial as its latest attempt was run but from the start, writing nothing over
// that attempt's files. Empty if no recorded spec has the trial's scenario.
std::string repeat_command(const RunFolder& run, const Row& row);

// The same for many trials, loading each of the run's specs once.
using LoadedSpecs = std::map<size_t, Spec>;
std::string repeat_command(const RunFolder& run, const Row& row, LoadedSpecs& specs);

}  // namespace onward
