#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/checkpoint.h"
#include "model/events.h"
#include "model/state.h"
#include "spec/resources.h"
#include "spec/spec.h"

namespace onward {

// A trial that is to run, with what the scheduler needs to know of its scenario. It is not a Slurm job.
struct Job {
  TrialDef trial;
  uint32_t launch_spec_id = 0;  // An index into SchedulerConfig::launch_specs.
  Retries retries;
  ResourceRequest needs;
  StepBudget budget;
  std::optional<int64_t> progress;   // The step of a trial that takes turns. The least advanced starts first.
  bool runs_alone = false;           // Whether it needs the host to itself.
  bool expects_oom = false;          // See Scenario::expects_oom.
  bool may_queue = false;            // Whether it may be queued behind another trial on a worker.
  uint32_t warmup = 0;               // How many uncounted launches come before it.
  std::optional<TrialId> warmed_by;  // The trial whose warm-up it waits for.
  uint64_t service = 0;              // See CommandBuilder::service_key.
};

// Jobs by their position in the launch order.
using JobsInOrder = std::map<uint64_t, Job>;

// Returns what the job must have to itself: nothing, its GPUs or the host.
Isolation isolation_of(const Job& job, const State& state);

// Returns the waiting job of the worker's service, or `waiting.end()` if there is none that can use it as it
// is.
JobsInOrder::const_iterator job_for_service(const WorkerState& worker, const JobsInOrder& waiting,
                                            const State& state);

// Why a trial is not launched at all.
struct Skip {
  std::string reason;
  std::optional<TrialId> because_of;  // A smaller cell that ran out of memory.
};

// Yields the selected trials one at a time, in the order in which they should start, so that a run of
// millions never holds them all. Only the coordinator's thread may call it.
class JobSource {
 public:
  virtual ~JobSource() = default;

  virtual bool exhausted() const = 0;
  // Moves on and returns the next trial. It takes bounded time, so it may return nothing although more is to
  // come.
  virtual std::optional<TrialId> advance() = 0;

  // These two describe the trial that advance() last returned. They are separate from it because most trials
  // of a resumed run are finished, and need neither.
  virtual Job job() const = 0;
  virtual std::optional<Skip> skip() const = 0;

  // Records a finished trial. Returns true if queued jobs may now be skipped, as after an out-of-memory under
  // `oom.monotonic`.
  virtual bool on_trial_finished(const Trial& finished) = 0;
  // Returns why a queued job should be skipped after all, if it should.
  virtual std::optional<Skip> skip_again(const Job& job) const = 0;

  // Returns whether the next trial depends on results, so that it should be asked for only when it can start.
  virtual bool learns_from_results() const { return false; }
  // Returns whether advance() would get further now. `is_idle` says that none of its jobs waits or runs, and
  // then it must be ready, or be working in the background.
  virtual bool is_ready(bool /*is_idle*/) const { return true; }
  // Returns whether it may become ready with no new event.
  virtual bool is_working_in_background() const { return false; }
  // Brings a job up to date with its trial's parameters and progress.
  virtual void update(Job& /*job*/) const {}
};

// A source with no trials, for a coordinator that only stops or cancels what is running.
class NoJobs final : public JobSource {
 public:
  bool exhausted() const override { return true; }
  std::optional<TrialId> advance() override { return std::nullopt; }
  Job job() const override { return {}; }
  std::optional<Skip> skip() const override { return std::nullopt; }
  bool on_trial_finished(const Trial& /*finished*/) override { return false; }
  std::optional<Skip> skip_again(const Job& /*job*/) const override { return std::nullopt; }
};

}  // namespace onward
