#include "backend/slurm/job_list.h"

#include "backend/slurm/slurm_backend.h"
#include "slurm/commands.h"
#include "store/copies.h"

namespace onward {
namespace {

Fields job_fields(const ListedJob& job, const Shape& shape, const std::string& log) {
  return {{"job", text_or_null(job.id)},
          {"name", Value::text(job.name)},
          {"state", Value::text(job.state)},
          {"reason", text_or_null(job.reason)},
          {"nodes", text_or_null(job.nodes)},
          {"time_left_s", job.time_left ? Value::number(to_seconds(*job.time_left)) : Value()},
          {"resources", Value::text(shape.describe())},
          {"log", Value::text(log)}};
}

std::string job_line(const ListedJob& job, const Shape& shape) {
  std::string line = fmt::format("job {} ({}): {}", job.id.empty() ? job.name : job.id, shape.describe(),
                                 replace_all(lower(job.state), "_", " "));
  if (!job.nodes.empty()) line += " on " + job.nodes;
  if (!job.reason.empty()) line += ", because of " + job.reason;
  if (job.time_left && job.state == "RUNNING") line += fmt::format(", {} left", format_span(*job.time_left));
  return line;
}

}  // namespace

JobListing list_slurm_jobs(const RunFolder& run) {
  std::vector<const WorkerAdded*> workers;
  std::set<uint32_t> users;
  std::set<std::string> tokens;
  for (const auto& [name, index] : run.state().live_workers()) {
    const WorkerAdded& worker = run.state().workers()[index].added;
    if (worker.backend_name() != kSlurmBackend) continue;
    // The jobs in a copy of a run are the original's.
    if (is_copy_of(run.files(), run.layout(), worker.as_pilot().folder)) continue;
    if (tokens.insert(worker.as_pilot().token).second) workers.push_back(&worker);
    users.insert(worker.as_pilot().user);
  }
  JobListing listing;
  if (workers.empty()) return listing;
  const os::AsyncSubprocess::Result answer =
      start_slurm_command(listing_command(users), std::chrono::seconds(5))->wait();
  if (answer.code != 0) listing.lines.push_back("Slurm does not answer: " + error_text_of(answer));
  const std::vector<ListedJob> queue = parse_listing(answer.out);
  for (const WorkerAdded* worker : workers) {
    const Pilot pilot = worker->as_pilot();
    const ListedJob* listed = find_job(queue, pilot.token, worker->job);
    const char* unlisted = answer.code != 0 ? "UNKNOWN" : worker->is_queued() ? "NOT_SUBMITTED" : "ENDED";
    const ListedJob job =
        listed ? *listed
               : ListedJob{.id = worker->job, .state = unlisted, .nodes = worker->node, .name = pilot.token};
    const std::string log = run.layout().job_log(worker->has_joined() ? pilot.joins : worker->worker);
    listing.jobs.push_back(job_fields(job, pilot.shape, log));
    listing.lines.push_back(job_line(job, pilot.shape));
  }
  return listing;
}

}  // namespace onward
