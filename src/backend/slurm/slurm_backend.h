#pragma once

#include <map>

#include "backend/backend_type.h"
#include "backend/slurm/slurm_client.h"
#include "store/run_folder.h"

namespace onward {

constexpr std::string_view kSlurmBackend = "slurm";

// Runs workers as Slurm jobs: it submits them, follows them in Slurm's queue, says why one has ended, and
// cancels those that are no longer wanted. Slurm's commands run beside the coordinator, one at a time, so
// that a controller that hangs holds nothing up.
//
// The run must outlive it, and only the coordinator's thread may call it.
class SlurmBackend final : public Backend {
 public:
  // The constructor takes over the jobs of earlier coordinators. A pilot that is leaving gets `teardown_time`
  // more before its job is cancelled.
  SlurmBackend(const RunFolder& run, std::unique_ptr<SlurmClient> slurm, PrintJobMessage print,
               Duration teardown_time = {});

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override;
  void poll(Instant now) override;
  bool is_cleaning_up(Instant now) const override;
  std::optional<std::string> close() override;
  WorkerHealth probe(const WorkerState& worker) override;
  void clean_up_after(const WorkerAdded& worker) override;

 private:
  // A job, from before its submission until Slurm has let go of it.
  struct Job {
    enum class Stage { to_submit, submitted, maybe_submitted };

    Stage stage = Stage::maybe_submitted;
    Strings excluded_nodes;
    // Indexes into State::workers, with the one that the job was submitted for first.
    std::vector<uint32_t> workers;
    std::string id;
    std::string error_text;  // What sbatch wrote to stderr.
    std::optional<ListedJob> listed;
    std::optional<Instant> missing_since;
    std::optional<Instant> unwanted_since;
    bool is_over = false;
    bool has_warned_of_wait = false;
    std::optional<WorkerEnding> ending;  // It is set only where Slurm's listing cannot tell it.
  };

  void submit(uint32_t worker);
  void on_submission(uint32_t worker, const os::AsyncSubprocess::Result& result, Instant now);
  void on_listing(const os::AsyncSubprocess::Result& result, Instant now);
  void follow(const WorkerState& worker, Job& job, const ListedJob* listed, Instant now);
  void tell_of_wait(const WorkerAdded& worker, Job& job, const ListedJob& listed);
  void send(const WorkerAdded& worker, const LeaveOrder& order) const;
  bool any_worker(const Job& job, bool (*test)(const WorkerState&)) const;
  WorkerEnding ending_of(const WorkerAdded& worker, const Job& job) const;
  void list_soon(Instant now);
  const WorkerState& worker_at(uint32_t index) const { return run_.state().workers()[index]; }

  const RunFolder& run_;
  std::unique_ptr<SlurmClient> slurm_;
  PrintJobMessage print_;
  Duration teardown_time_;
  std::map<uint32_t, Job> jobs_;  // The key is the first of its workers.
  std::map<std::string, uint32_t> key_of_token_;
  std::function<void(const os::AsyncSubprocess::Result&, Instant)>
      on_answer_;  // It is set while a command runs.
  Strings to_cancel_;
  Instant next_listing_{};
  Instant next_submission_{};
  Duration between_listings_{};
  bool is_answering_ = true;
  bool has_warned_of_limit_ = false;
};

}  // namespace onward
