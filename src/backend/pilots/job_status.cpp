#include "backend/pilots/job_status.h"

#include "store/copies.h"

namespace onward {

std::vector<const WorkerAdded*> first_worker_of_each_job(const RunFolder& run, std::string_view backend) {
  std::vector<const WorkerAdded*> workers;
  std::set<std::string> tokens;
  for (const auto& [name, index] : run.state().live_workers()) {
    const WorkerAdded& worker = run.state().workers()[index].added;
    if (worker.backend_name() != backend || is_copy_of(run.files(), run.layout(), worker.as_pilot().folder)) {
      continue;
    }
    if (tokens.insert(worker.as_pilot().token).second) workers.push_back(&worker);
  }
  return workers;
}

std::string state_of_unlisted(const WorkerAdded& worker, bool has_answer) {
  return !has_answer ? "UNKNOWN" : worker.is_queued() ? "NOT_SUBMITTED" : "ENDED";
}

void add_job_status(JobListing& listing, const JobStatus& job, const Shape& shape) {
  listing.jobs.push_back(
      {{"job", text_or_null(job.id)},
       {"name", Value::text(job.name)},
       {"state", Value::text(job.state)},
       {"reason", text_or_null(job.reason)},
       {"nodes", text_or_null(job.nodes)},
       {"time_left_s", job.time_left ? Value::number(to_seconds(*job.time_left)) : Value()},
       {"resources", Value::text(shape.describe())},
       {"log", text_or_null(job.log)}});
  std::string line = fmt::format("job {} ({}): {}", job.id.empty() ? job.name : job.id, shape.describe(),
                                 replace_all(lower(job.state), "_", " "));
  if (!job.nodes.empty()) line += " on " + job.nodes;
  if (!job.reason.empty()) line += ", because of " + job.reason;
  if (job.time_left && job.state == "RUNNING") line += fmt::format(", {} left", format_span(*job.time_left));
  listing.lines.push_back(std::move(line));
}

}  // namespace onward
