#pragma once

#include "base/units.h"
#include "model/state.h"

// Which of a trial's attempts its present weights owe something to.
namespace onward {

struct LineageEntry {
  const Trial* trial = nullptr;  // another's, for the work behind a checkpoint that was cloned
  const Attempt* attempt = nullptr;
  const CommittedCheckpoint* handed_on = nullptr;  // the checkpoint of its that a later leg built on
  bool is_head = false;                            // the trial's latest

  uint32_t number() const { return static_cast<uint32_t>(attempt - trial->attempts.data()) + 1; }
  const std::string& params() const { return trial->params_of(*attempt); }
  bool is_kept() const { return is_head || handed_on; }
  // The part of its `duration` that has not been, and will not be, done again.
  Duration kept_time(Duration duration) const;
};

// Every attempt of the trial that has started, after any of other trials that it builds on.
std::vector<LineageEntry> lineage_of(const State& state, const Trial& trial);

// The steps from `from_step` on, as one member trained them with one set of parameters.
struct Stage {
  int64_t from_step = 0;
  const Trial* trial = nullptr;
  std::string params;
};

// How the trial's present weights came about, from step 0.
std::vector<Stage> schedule_of(const State& state, const Trial& trial);

struct Goodput {
  Duration kept{};
  Duration total{};
  Duration restarting{};  // from the launch of each resumed attempt to its first step
  uint64_t restarts = 0;

  void add(const State& state, const Trial& trial, Timestamp now);
  std::optional<double> share() const;
};

}  // namespace onward
