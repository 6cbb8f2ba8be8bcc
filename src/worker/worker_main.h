#pragma once

#include <optional>

#include "base/text.h"

namespace onward {

// Lives the life of the process that `arguments` name, and returns its exit code. Nothing if they name none.
//   worker RUN NAME                    a local worker, whose standard input is its doorbell
//   pilot RUN NAME USED TIME IDLE GPUS a Slurm job; times are in seconds, and a TIME of 0 is the job's own
//   follow RUN ATTEMPT                 one of a trial's other nodes
std::optional<int> serve(const Strings& arguments);

}  // namespace onward
