#pragma once

#include <map>

#include "backend/backend.h"
#include "backend/slurm/slurm_client.h"
#include "store/run_folder.h"

namespace onward {

// Workers as Slurm jobs. Slurm's commands run beside the coordinator, one at a time, so that a controller
// that hangs holds nothing up.
class SlurmBackend final : public Backend {
 public:
  using Tell = std::function<void(const std::string&)>;

  SlurmBackend(const RunFolder& run, SlurmClient& slurm, Tell print_message);

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override;
  void poll(Instant now) override;
  bool is_tidying(Instant now) const override;
  WorkerHealth probe(const WorkerState& worker) override;
  void notify(const WorkerAdded& /*worker*/) override {}
  void clean_up_after(const WorkerAdded& worker) override;

  // Those that may still be in Slurm's queue.
  Strings open_jobs() const;

 private:
  // A pilot, from before its submission until Slurm has let go of it.
  struct Job {
    enum class Stage { to_submit, submitted, maybe_submitted };

    Stage stage = Stage::maybe_submitted;
    Strings excluded_nodes;
    std::string id;
    std::string complaint;  // sbatch's
    std::optional<ListedJob> listed;
    std::optional<Instant> missing_since;
    std::optional<Instant> unwanted_since;
    bool is_over = false;
    std::optional<WorkerEnding> ending;  // if Slurm's listing cannot tell it
  };

  void submit(uint32_t worker);
  void note_submission(uint32_t worker, const os::AsyncSubprocess::Result& result, Instant now);
  void note_listing(const os::AsyncSubprocess::Result& result, Instant now);
  void follow(const WorkerState& worker, Job& job, const ListedJob* listed, Instant now);
  WorkerEnding ending_of(const WorkerAdded& worker, const Job& job) const;
  void look_soon(Instant now);
  const WorkerState& worker_at(uint32_t index) const { return run_.state().workers()[index]; }

  const RunFolder& run_;
  SlurmClient& slurm_;
  Tell tell_;
  std::map<uint32_t, Job> jobs_;                                                // by index in State::workers
  std::function<void(const os::AsyncSubprocess::Result&, Instant)> on_answer_;  // while a command runs
  Strings to_cancel_;
  Instant next_listing_{};
  Instant next_submission_{};
  Duration between_listings_{};
  bool is_answering_ = true;
  bool has_told_of_limit_ = false;
};

}  // namespace onward
