#pragma once

#include <string>

namespace onward {

// Runs `onward best-checkpoint RUN TRIAL STATUS`, which a worker starts to learn ONWARD_BEST_CHECKPOINT. It
// prints the path with no line break, or nothing if the trial has no checkpoint, and returns the exit code.
int print_best_checkpoint(const std::string& run_folder, const std::string& trial, bool has_succeeded);

}  // namespace onward
