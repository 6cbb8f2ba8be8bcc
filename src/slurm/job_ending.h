#pragma once

#include "model/pilot.h"

namespace onward {

// Explains why Slurm ended a job while its worker was alive. Slurm sends the same signal for every cause, so
// the cause is read from the job's `state` or, where that is unknown, from the end of its `log`.
WorkerEnding explain_job(std::string_view job, std::string_view state, std::string_view log);

}  // namespace onward
