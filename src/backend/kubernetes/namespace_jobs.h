#pragma once

#include <map>

#include "backend/kubernetes/job_diagnosis.h"
#include "backend/kubernetes/kubectl.h"

namespace onward::kubernetes {

// The times and the limit that one start of a run has for its Jobs.
struct JobLimits {
  std::optional<uint32_t> max_pods;
  Duration start_timeout = Settings().start_timeout;
  Duration grace_period{};  // See grace_period_of().
  Duration
      teardown_time{};  // How long a pilot that is leaving may take to end its service and its warm process.

  // Returns why no Job of this shape may be created, if none may.
  std::optional<std::string> describe_excess(const Shape& shape) const {
    if (shape.nodes <= max_pods.value_or(shape.nodes)) return std::nullopt;
    return fmt::format("a trial needs {} pods, which is more than kubernetes.max_pods.", shape.nodes);
  }
};

// Removes a folder that no Job needs any more, as far as it can.
void remove_leftovers(os::FileSystem& files, const std::string& folder);

// A run's Jobs in one namespace. It creates them, follows their pods, says why one ends or does not start,
// and deletes those that are no longer wanted. kubectl runs beside the coordinator, one command at a time, so
// that an API server that hangs holds nothing up.
//
// The run must outlive it, and only the coordinator's thread may call it.
class NamespaceJobs {
 public:
  NamespaceJobs(const RunFolder& run, std::unique_ptr<Kubectl> kubectl, JobLimits limits,
                PrintJobMessage print)
      : run_(run), kubectl_(std::move(kubectl)), limits_(limits), print_(std::move(print)) {}

  // Takes over the Job of an earlier coordinator's worker, which it may or may not have created.
  void adopt(uint32_t worker) { jobs_[name_of(worker)] = {.worker = worker, .may_exist = true}; }
  // Has the next poll() create a Job of this name. The state need not have the worker before that.
  void add(const std::string& name, uint32_t worker, Strings excluded_nodes) {
    jobs_[name] = {.worker = worker, .is_own = true, .excluded_nodes = std::move(excluded_nodes)};
  }

  bool has(const std::string& name) const { return jobs_.contains(name); }
  // These three are as in Backend. It must have the Job of a worker that is probed.
  void poll(Instant now);
  WorkerHealth probe(const WorkerState& worker) const;
  bool is_cleaning_up(Instant now) const;
  // Returns a message if there are Jobs that it has not seen gone.
  std::optional<std::string> describe_left_behind() const;
  // Deletes every Job, and waits for kubectl. Returns a message if that fails.
  std::optional<std::string> delete_all();

 private:
  // A Job, from before its creation until both it and its worker are gone.
  struct Job {
    uint32_t worker = 0;  // An index into State::workers.
    bool is_own = false;  // This coordinator has added it.
    Strings excluded_nodes;
    Instant creation_tried_at{};
    bool may_exist = false;
    bool was_created = false;  // It is known to have existed.
    bool is_gone = false;      // Neither it nor a pod of it exists, or ever will.
    std::optional<JobWithPods> listed;
    std::optional<Instant> missing_since;
    bool had_reported = false;  // Its pilot had reported before the last listing began.

    Wait wait;
    Instant stage_began{};
    std::optional<Instant> trouble_began;  // When the stage first had a wait that is not normal.
    LastEvent event;
    Instant event_read_at{};
    std::optional<Wait::Kind> announced_wait;  // The kind of wait that the user last heard of.
    bool has_waited_for_others = false;

    std::optional<LeaveOrder> last_order;
    bool asks_for_cause = false;
    int cause_queries = 0;
    std::optional<WorkerEnding> ending;  // It is set once its worker counts as dead.
    std::optional<Instant> unwanted_since;
    std::optional<Instant> deleted_at;
  };

  // namespace_jobs.cpp has these, which run the commands.
  bool start_deletion(Instant now);
  void start_listing();
  void on_listing(const Answer& answer, Instant now);
  void on_failed_listing(const Answer& answer, Instant now);
  void follow(const std::string& name, Job& job, const JobWithPods& listed, Instant now);
  bool start_asking_for_cause();
  void pass_ending_on(Job& job, const JobWithPods& listed, const WorkerEnding& cause);
  void forget_finished();
  void list_soon(Instant now);
  Strings names_not_gone() const;

  // namespace_jobs_start.cpp has these, which see a Job through to its pilot's first report.
  bool start_creation(Instant now);
  void make_pods_dir(const WorkerAdded& worker) const;
  // `might_exist` says whether an earlier try may have created it.
  void on_creation(const std::string& name, const Answer& answer, bool might_exist, Instant now);
  void start_reading_events(Instant now);
  void review_wait(const std::string& name, Job& job, Instant now);
  void note_wait(const std::string& name, Job& job, Wait wait, Instant now);
  void give_up_start(Job& job, WorkerEnding ending);
  bool has_only_some_nodes(const Job& job) const;
  Instant deadline_of(const Job& job) const;
  // Returns whether another Job has a pod that runs or may come to.
  bool others_have_pods(const Job& job) const;

  const WorkerState& worker_of(const Job& job) const { return run_.state().workers()[job.worker]; }
  std::string name_of(uint32_t worker) const { return run_.state().workers()[worker].added.as_pilot().token; }
  uint32_t nodes_of(const Job& job) const { return worker_of(job).added.as_pilot().shape.nodes; }
  bool has_reported(const Job& job) const;
  // Returns whether the run is waiting for the Job's pilot to start.
  bool is_starting(const Job& job) const {
    return worker_of(job).added.is_queued() && !job.ending && !job.unwanted_since;
  }

  const RunFolder& run_;
  std::unique_ptr<Kubectl> kubectl_;
  JobLimits limits_;
  PrintJobMessage print_;
  std::map<std::string, Job> jobs_;                        // The key is the Job's name.
  std::function<void(const Answer&, Instant)> on_answer_;  // It is set while a command runs.
  Instant next_listing_{};
  Duration between_listings_{};
  Instant next_creation_{};
  Instant next_deletion_{};
  bool has_answered_ = false;
  bool has_started_any_ = false;
  std::string listing_failure_;  // It is empty if the last listing worked.
  std::optional<Instant> failing_since_;
  std::string deletion_failure_;
  bool is_refused_ = false;  // The last listing or deletion failed in a way that waiting does not mend.
};

}  // namespace onward::kubernetes
