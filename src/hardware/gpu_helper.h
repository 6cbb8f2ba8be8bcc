#pragma once

#include <string>

#include "base/value.h"

// The hidden commands `onward gpus list` and `onward gpus watch`. Only they create a GpuProvider, so a driver
// that hangs or crashes takes no other process with it.
namespace onward {

// Runs `onward gpus list`, and returns its exit code. The last line of output is {"vendor", "gpus": [...]},
// with a sample, index and model for each GPU, or {"problem": "..."} if no provider starts.
int list_gpus();

// Runs `onward gpus watch`, and returns its exit code. Its standard input is a socket, on which it answers
// each line of JSON with a list of fresh samples:
//   {"file", "interval_us", "uuids"}  starts appending samples of these GPUs to the file
//   {}                                appends the last samples, and stops
//   {"once": UUIDS}                   takes samples that go to no file
int watch_gpus();

// Returns what shows that the GPU of `sample` is in use, such as "3 GiB in use by pid 7", or an empty string
// if it is idle.
std::string describe_occupation(const Fields& sample);

}  // namespace onward
