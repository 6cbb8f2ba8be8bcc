#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/units.h"
#include "spec/collector.h"
#include "spec/command.h"

namespace onward {

// One entry of `classify`: an attempt whose output matches the pattern gets this status.
struct ClassifyRule {
  std::string match;
  Status status = Status::failed;
};

// The part of the spec's `checkpoints` that a worker needs.
struct CheckpointRules {
  bool expected = false;  // Whether the spec has `checkpoints`. A trial may announce some without.
  std::string watch;
  std::string complete_when;
  Duration wait{};  // How long a trial that is told to stop may take to save once more.
};

// The spec's `args`, which says how {{args}} spells the parameters.
struct ArgsRules {
  std::string style;  // "argparse", "hydra", or empty for --name=value.
  Strings omit;

  bool operator==(const ArgsRules&) const = default;
};

// The spec's `config`: the file in which {{config_file}} sets the parameters.
struct BaseConfig {
  std::string name;  // Its path in the spec. It is empty if the spec has no `config`.
  std::string text;
  Strings left_out;                              // These parameters are not set in it.
  std::map<std::string, std::string> templates;  // The constants whose text has placeholders to fill.

  bool is_json() const { return name.ends_with(".json"); }
};

// The variables of an `env`. A name with no value is unset.
using EnvTemplates = std::map<std::string, std::optional<std::string>>;

// The spec's `service`: a server that trials share.
struct ServiceSpec {
  CommandText command;
  CommandText ready;  // If it is empty, the service is ready once its port accepts a connection.
  Duration timeout = std::chrono::minutes(10);
  uint32_t warmup = 0;  // The scenario's, which each cell needs again after each start.
  EnvTemplates env;     // Its own, and those of the scenario's that are the same for all its trials.
};

// Says how to run any trial of one scenario. It is all of the spec that a worker needs.
struct LaunchSpec {
  CommandText command;
  CommandText before;
  CommandText after;
  EnvTemplates env;
  std::optional<ServiceSpec> service;
  std::string spec_dir;  // The value of {{spec_dir}}.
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
  ArgsRules args;
  BaseConfig config;
  std::string trainer;         // "huggingface", "lightning", or empty.
  std::string snapshot;        // With `snapshot` or `revisions`, the root of the copy that trials run from,
  std::string snapshot_of;     // and the root of the original.
  Strings preload;             // Python modules, or only "auto".
  bool could_preload = false;  // Whether the command starts Python cold in a way that `preload` supports.
  bool reuse = false;
  bool is_test_suite = false;  // Whether the command comes from `pytest`.
  Strings test_selection;      // The arguments that only choose tests. They are no part of identity.
  std::string function;        // The id of the Python function that the command calls, if it calls one.
  std::vector<Collector> collect;
  std::vector<MetricPattern> patterns;
  std::string objective;  // The reported metric that the objective comes from, if there is one.
  std::string score;      // The metric that ASHA or PBT decides by. It is empty with neither.
  int64_t interval = 0;   // PBT ranks its members every so many steps.
  int64_t burn_in = 0;
  std::vector<int64_t> rungs;  // The steps at which ASHA compares trials.

  // Returns whether trials need Onward's Python package on their path.
  bool needs_python() const { return !trainer.empty() || !snapshot.empty() || reuse || !function.empty(); }
  // Returns whether that package may leave warnings for the user in a file.
  bool takes_notes() const { return !trainer.empty() || !function.empty() || !snapshot.empty(); }
  // Returns the first step after `step` at which PBT ranks a member.
  int64_t next_ranking(int64_t step) const { return (std::max(step, burn_in - 1) / interval + 1) * interval; }
  // Returns the command, with {{resume_args}} at its end if the spec gives that no other place.
  CommandText full_command() const;
};

}  // namespace onward
