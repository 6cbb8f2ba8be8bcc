#include "backend/slurm/slurm_client.h"

#include "backend/pilots/job_name.h"

namespace onward {

void SlurmCommandLine::submit(const WorkerAdded& worker, const Strings& excluded_nodes) {
  subprocess_ = start_slurm_command(script_->install(worker, excluded_nodes));
}

void SlurmCommandLine::cancel(const Strings& jobs) {
  Strings argv{"scancel"};
  argv.insert(argv.end(), jobs.begin(), jobs.end());
  subprocess_ = start_slurm_command(std::move(argv));
}

uint64_t SlurmCommandLine::salt() const { return salt_of_this_process(); }

}  // namespace onward
