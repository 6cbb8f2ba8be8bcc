#pragma once

#include "backend/backend_type.h"

namespace onward {

// What `onward status` shows of one pilot's job. A text is empty where it is unknown.
struct JobStatus {
  std::string id;
  std::string name;
  std::string state;  // such as "PENDING"
  std::string reason;
  std::string nodes;
  std::optional<Duration> time_left;
  std::string log;
};

// Returns the live pilots of a back end, one for each job. It leaves out those of a run that this is a copy
// of.
std::vector<const WorkerAdded*> first_worker_of_each_job(const RunFolder& run, std::string_view backend);
// Returns the state of a job that the cluster's answer lacks, or for which there was no answer.
std::string state_of_unlisted(const WorkerAdded& worker, bool has_answer);
void add_job_status(JobListing& listing, const JobStatus& job, const Shape& shape);

}  // namespace onward
