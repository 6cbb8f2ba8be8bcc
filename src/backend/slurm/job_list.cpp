#include "backend/slurm/job_list.h"

#include "backend/pilots/job_status.h"
#include "backend/slurm/slurm_backend.h"
#include "slurm/commands.h"

namespace onward {

JobListing list_slurm_jobs(const RunFolder& run) {
  const std::vector<const WorkerAdded*> workers = first_worker_of_each_job(run, kSlurmBackend);
  JobListing listing;
  if (workers.empty()) return listing;
  std::set<uint32_t> users;
  for (const WorkerAdded* worker : workers) users.insert(worker->as_pilot().user);
  const os::AsyncSubprocess::Result answer =
      start_slurm_command(listing_command(users), std::chrono::seconds(5))->wait();
  if (answer.code != 0) listing.lines.push_back("Slurm does not answer: " + error_text_of(answer));
  const std::vector<ListedJob> queue = parse_listing(answer.out);
  for (const WorkerAdded* worker : workers) {
    const Pilot pilot = worker->as_pilot();
    const ListedJob* listed = find_job(queue, pilot.token, worker->job);
    const ListedJob job = listed ? *listed
                                 : ListedJob{.id = worker->job,
                                             .state = state_of_unlisted(*worker, answer.code == 0),
                                             .nodes = worker->node};
    const std::string log = run.layout().job_log(worker->has_joined() ? pilot.joins : worker->worker);
    add_job_status(listing, {job.id, pilot.token, job.state, job.reason, job.nodes, job.time_left, log},
                   pilot.shape);
  }
  return listing;
}

}  // namespace onward
