#pragma once

#include <optional>

#include "base/text.h"

namespace onward {

// Runs this process as a worker if its `arguments` are one of the hidden commands below, and returns the exit
// code. Returns nothing, at once, for any other arguments.
//   worker RUN NAME                     A local worker. Its standard input is its wake-up socket.
//   pilot RUN NAME USED TIME IDLE GPUS  A Slurm job that has used USED of its TIME seconds, and leaves after
//                                       IDLE seconds without work. A TIME of 0 means the job's own limit.
//   slots RUN NAME USED TIME IDLE GPUS  The same for a shared job, which starts a `slot` for each worker.
//   slot RUN NAME USED TIME FIRST GPUS  A worker in the shared job that was submitted for the worker FIRST.
//   follow RUN ATTEMPT                  A further node of a trial. ATTEMPT is the prefix of its files.
//   pod RUN NAME JOB NODES IDLE GPUS    One of the NODES pods of a Kubernetes Job. The first is the pilot.
std::optional<int> try_run_as_worker(const Strings& arguments);

}  // namespace onward
