#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/units.h"
#include "spec/command.h"

namespace onward {

struct ClassifyRule {
  std::string match;
  Status status = Status::failed;
};

struct CheckpointRules {
  bool expected = false;  // by the spec; a trial may announce checkpoints all the same
  std::string watch;
  std::string complete_when;
  Duration wait{};  // for one more, when the trial is told to stop
};

// How to run any trial of one scenario. It is all of the spec that a worker needs.
struct LaunchSpec {
  CommandText command;
  CommandText before;
  CommandText after;
  std::map<std::string, std::optional<std::string>> env;  // no value: unset it
  int64_t seed = 0;
  std::optional<Duration> timeout;
  std::optional<Duration> stall_timeout;
  Duration grace = std::chrono::seconds(10);
  Duration telemetry_interval = std::chrono::seconds(1);
  std::vector<ClassifyRule> classify;
  bool accepts_oom_on_filled_gpu = false;
  bool makes_folders = false;
  CheckpointRules checkpoints;
  Strings resume_args;
  std::string score;     // the metric that ASHA or PBT goes by, if there is either
  int64_t interval = 0;  // PBT's
  int64_t burn_in = 0;
  std::vector<int64_t> rungs;  // ASHA's

  // The step after `step` at which a member of a population is next ranked.
  int64_t next_ranking(int64_t step) const { return (std::max(step, burn_in - 1) / interval + 1) * interval; }
  // With {{resume_args}} at its end, if that has no other place.
  CommandText full_command() const;
};

}  // namespace onward
