#include "backend/slurm/job_list.h"

#include "store/copies.h"

namespace onward {

JobList::JobList(const RunFolder& run) {
  std::vector<const WorkerAdded*> pilots;
  std::set<uint32_t> users;
  for (const auto& [name, index] : run.state().live_workers()) {
    const WorkerAdded& worker = run.state().workers()[index].added;
    if (!worker.pilot || is_copy_of(run.files(), run.layout(), worker.pilot->folder)) continue;
    pilots.push_back(&worker);
    users.insert(worker.pilot->user);
  }
  if (pilots.empty()) return;
  const os::AsyncSubprocess::Result answer =
      start_slurm_command(listing_command(users), std::chrono::seconds(5))->wait();
  if (answer.code != 0) complaint_ = error_text_of(answer);
  const std::vector<ListedJob> listing = parse_listing(answer.out);
  for (const WorkerAdded* added : pilots) {
    const WorkerAdded& worker = *added;
    const Pilot pilot = worker.as_pilot();
    const ListedJob* listed = find_job(listing, pilot.token, worker.job);
    const char* unlisted = !complaint_.empty() ? "UNKNOWN" : worker.is_queued() ? "NOT_SUBMITTED" : "ENDED";
    entries_.push_back(
        {listed ? *listed
                : ListedJob{.id = worker.job, .state = unlisted, .nodes = worker.node, .name = pilot.token},
         pilot.shape, run.layout().job_log(worker.worker)});
  }
}

Value JobList::as_value() const {
  std::vector<Fields> jobs;
  for (const auto& [job, shape, log] : entries_) {
    jobs.push_back({{"job", text_or_null(job.id)},
                    {"name", Value::text(job.name)},
                    {"state", Value::text(job.state)},
                    {"reason", text_or_null(job.reason)},
                    {"nodes", text_or_null(job.nodes)},
                    {"time_left_s", job.time_left ? Value::number(to_seconds(*job.time_left)) : Value()},
                    {"resources", Value::text(shape.describe())},
                    {"log", Value::text(log)}});
  }
  return Value::list_of_maps(jobs);
}

Strings JobList::as_lines() const {
  Strings lines;
  if (!complaint_.empty()) lines.push_back("Slurm does not answer: " + complaint_);
  for (const auto& [job, shape, log] : entries_) {
    std::string line = fmt::format("job {} ({}): {}", job.id.empty() ? job.name : job.id, shape.describe(),
                                   replace_all(lower(job.state), "_", " "));
    if (!job.nodes.empty()) line += " on " + job.nodes;
    if (!job.reason.empty()) line += ", because of " + job.reason;
    if (job.time_left && job.state == "RUNNING") {
      line += fmt::format(", {} left", format_span(*job.time_left));
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace onward
