#pragma once

#include "base/units.h"
#include "model/state.h"

// Traces which attempts produced a trial's current weights, through resumes and PBT's clones.
namespace onward {

// One attempt in a trial's history. It points into the State, and is valid until that changes.
struct LineageEntry {
  const Trial* trial = nullptr;  // the attempt's trial, which is another if PBT cloned its checkpoint
  const Attempt* attempt = nullptr;
  const CommittedCheckpoint* handed_on = nullptr;  // its checkpoint that the current weights build on
  bool is_head = false;                            // it is the trial's latest attempt

  uint32_t number() const { return static_cast<uint32_t>(attempt - trial->attempts.data()) + 1; }
  const std::string& params() const { return trial->params_of(*attempt); }
  // Returns whether the current weights build on any of this attempt's work.
  bool is_kept() const { return is_head || handed_on; }
  // Returns the part of the attempt's `duration` whose work has not been, and will not be, done again.
  Duration kept_time(Duration duration) const;
};

// Returns every attempt of the trial that has started, preceded by the attempts of other trials that it
// builds on.
std::vector<LineageEntry> lineage_of(const State& state, const Trial& trial);

// A range of steps, starting at `from_step`, that one trial trained with one set of parameters.
struct Stage {
  int64_t from_step = 0;
  const Trial* trial = nullptr;
  std::string params;
};

// Returns the stages that produced the trial's current weights, in order from step 0.
std::vector<Stage> schedule_of(const State& state, const Trial& trial);

// Sums how much of some trials' running time went into work that was kept, and not lost to a restart.
struct Goodput {
  Duration kept{};
  Duration total{};
  Duration restarting{};  // from the launch of each resumed attempt to its first step
  uint64_t restarts = 0;

  // Adds the trial's own attempts since its last --redo. A running attempt counts up to `now`.
  void add(const State& state, const Trial& trial, Timestamp now);
  // Returns the kept time as a fraction of the total, or nothing if no time was spent.
  std::optional<double> share() const;
};

}  // namespace onward
