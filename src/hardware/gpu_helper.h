#pragma once

#include <string>

#include "base/value.h"

// `onward gpus list` and `onward gpus watch`: the only processes that load NVML, so that a driver that hangs
// or crashes takes nothing else with it. Both return an exit code.
namespace onward {

// Prints {"gpus": [a sample with index and model, ...]}, or {"problem": why not}.
int list_gpus();

// Takes lines of JSON on the socket that is its standard input: {"file", "interval_us", "uuids"} to start
// appending samples to a file, or {} to stop. It samples at both, and answers with a list of those samples.
// {"once": UUIDS} asks for samples that go to no file.
int watch_gpus();

// What shows, in one sample, that someone else is using the GPU. Empty if it is clean.
std::string describe_occupation(const Fields& sample);

}  // namespace onward
