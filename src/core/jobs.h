#pragma once

#include <optional>
#include <string>

#include "core/events.h"

namespace onward {

// A trial that is to run, with what the scheduler needs to know of its scenario.
struct Job {
  TrialDef trial;
  uint32_t recipe_id = 0;
  uint32_t retries = 0;
  uint32_t warmup = 0;               // launches before this trial
  std::optional<TrialId> warmed_by;  // the trial whose warm-up this one waits for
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
  virtual std::optional<std::string> skip_reason() const = 0;
};

// For a coordinator that only stops or cancels what is running.
class NoJobs final : public JobSource {
 public:
  bool exhausted() const override { return true; }
  std::optional<TrialId> advance() override { return std::nullopt; }
  Job job() const override { return {}; }
  std::optional<std::string> skip_reason() const override { return std::nullopt; }
};

}  // namespace onward
