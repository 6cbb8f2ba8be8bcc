#pragma once

#include "spec/spec.h"
#include "store/checkpoint_files.h"

namespace onward {

// Returns the entries of `collect` that look in the checkpoint folder, in any scenario.
std::vector<Collector> collectors_of_checkpoints(const Spec& spec);

// Returns the test for the files that must stay when checkpoints are deleted, because metrics are computed
// from them whenever they are asked for. Those are what `collectors` find, and any TensorBoard event file.
// The test remembers what it has found in each attempt's folder, so make a new one for each round of
// deletions.
IsSpared metric_files(os::FileSystem& disk, std::vector<Collector> collectors);

}  // namespace onward
