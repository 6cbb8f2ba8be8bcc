#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/status.h"
#include "base/trial_id.h"
#include "base/units.h"
#include "spec/command.h"
#include "spec/resources.h"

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
struct Recipe {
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

// What sets one launch apart from the other launches of its recipe.
struct LaunchContext {
  TrialId trial{};
  uint32_t attempt = 1;
  uint32_t repeat = 0;
  Fields params;
  uint16_t port = 0;
  std::string metrics_file;
  std::string params_file;
  std::string output_dir;
  std::string checkpoint_dir;
  std::string stop_file;
  std::string resume_from;  // empty on a fresh start
  int64_t start_step = 0;
  int64_t stop_step = 0;  // both 0 if the spec has no `steps`
  int64_t total_steps = 0;
};

struct Variable {
  std::string name;
  std::optional<std::string> value;

  bool operator==(const Variable&) const = default;
};

const Strings& builtin_placeholders();
bool is_trial_variable(std::string_view name);

// A recipe with its templates parsed.
class Invoker {
 public:
  explicit Invoker(Recipe recipe);

  const Recipe& recipe() const { return recipe_; }
  const Command& command() const { return command_; }
  const Command& before() const { return before_; }
  const Command& after() const { return after_; }

  // Whether the recipe names the built-in placeholder, or the variable of the same name.
  bool mentions(std::string_view builtin) const { return contains(mentioned_, builtin); }

  // It refers to `context`.
  Template::Lookup lookup(const LaunchContext& context) const;

  // The spec's own variables, and those that Onward gives every trial.
  std::vector<Variable> spec_variables(const LaunchContext& context) const;
  std::vector<Variable> trial_variables(const LaunchContext& context) const;

 private:
  Recipe recipe_;
  Command command_;
  Command before_;
  Command after_;
  std::vector<Template> resume_args_;
  std::map<std::string, Template> env_;
  Strings mentioned_;
};

// Where the ranks of an attempt find each other.
struct Rendezvous {
  std::string address;  // empty: this machine
  uint16_t port = 0;
};

// As torchrun sets them.
std::vector<Variable> rank_variables(uint32_t rank, const Needs& needs, const Rendezvous& master);

// --name=value for each parameter that is not null.
Value params_as_arguments(const Fields& params);

}  // namespace onward
