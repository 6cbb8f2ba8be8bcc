#pragma once

#include "context.h"
#include "model/messages.h"
#include "os/file_system.h"
#include "store/layout.h"

namespace onward::sim {

constexpr std::string_view kTeardownError = "the teardown failed";

// Returns the objective that a trial reports. It peaks early, so the best checkpoint is seldom the latest.
double simulated_score(double quality, int64_t step);

// Returns the score of a trial with no `steps`, which varies over its repeats by `spread` percent.
double simulated_measurement(double quality, double spread, uint32_t repeat);

// Returns whether a SimulatedTrial's checkpoint is on disk as it was written.
bool is_whole_checkpoint(os::FileSystem& disk, const RunLayout& layout, const Checkpoint& checkpoint);

// Stands in for a trial's process. These parameters say what it does:
//
//   outcome     How it ends if the spec has no `steps`: ok (the default), slow, fails, oom or crowded.
//   batch       It runs out of memory if this is above the parameter `fits`.
//   quality     How high its scores are. Without it, the trial reports none.
//   spread      How much its score differs from repeat to repeat.
//   model       Its service runs out of memory while it loads if this is "huge".
//   save_every  How many steps it trains between checkpoints.
//   obeys_stop  Whether it saves and exits at its stop step, and when its stop file appears.
//
// All that it is given must outlive it.
class SimulatedTrial {
 public:
  SimulatedTrial(const RunOrder& order, const AttemptFiles& files, int64_t first_step, os::FileSystem& disk,
                 Context& context);

  // Runs for one turn, and returns the result if the process has exited.
  std::optional<AttemptResult> advance() { return order_.budget.steps > 0 ? train() : benchmark(); }

 private:
  std::optional<AttemptResult> benchmark();
  std::optional<AttemptResult> train();
  void save();
  void report(std::string_view line) { disk_.open(files_.metrics_file())->append(line); }
  double number(std::string_view param) const;

  const RunOrder& order_;
  const AttemptFiles& files_;
  int64_t step_;
  os::FileSystem& disk_;
  Context& context_;
  Fields params_ = unpack_params(order_.trial.params);
  Instant began_ = context_.now;
};

}  // namespace onward::sim
