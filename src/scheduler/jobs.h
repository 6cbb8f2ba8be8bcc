#pragma once

#include <optional>
#include <string>

#include "model/checkpoint.h"
#include "model/events.h"
#include "model/state.h"
#include "spec/resources.h"
#include "spec/spec.h"

namespace onward {

// A trial that is to run, with what the scheduler needs to know of its scenario.
struct Job {
  TrialDef trial;
  uint32_t launch_spec_id = 0;
  Retries retries;
  ResourceRequest needs;
  StepBudget budget;
  std::optional<int64_t> progress;   // for those that take turns, the least advanced first
  bool runs_alone = false;           // on the host
  bool may_queue = false;            // behind another trial on a worker
  uint32_t warmup = 0;               // launches before this trial
  std::optional<TrialId> warmed_by;  // the trial whose warm-up this one waits for
};

struct Skip {
  std::string reason;
  std::optional<TrialId> because_of;
};

// The selected trials, one at a time, in the order in which they should start.
class JobSource {
 public:
  virtual ~JobSource() = default;

  virtual bool exhausted() const = 0;
  // Takes bounded time, so it may find nothing although more is to come.
  virtual std::optional<TrialId> advance() = 0;

  // These two describe the trial last found. They are apart because most trials of a resumed run need
  // neither.
  virtual Job job() const = 0;
  virtual std::optional<Skip> skip() const = 0;

  // Tells it of a trial that has finished. True if that may make jobs that it has handed out needless.
  virtual bool on_trial_finished(const Trial& finished) = 0;
  virtual std::optional<Skip> skip_again(const Job& job) const = 0;

  // Whether the next trial depends on results, so that it should be asked for only when it could start.
  virtual bool learns_from_results() const { return false; }
  // Brings a job up to date with its trial's parameters and progress.
  virtual void update(Job& /*job*/) const {}
};

// For a coordinator that only stops or cancels what is running.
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
