#pragma once

#include <map>
#include <string>

#include "base/trial_id.h"
#include "base/variable.h"
#include "spec/command.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"

namespace onward {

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

const Strings& builtin_placeholders();

bool is_trial_variable(std::string_view name);

// A recipe with its templates parsed.
class CommandBuilder {
 public:
  explicit CommandBuilder(LaunchSpec launch_spec);

  const LaunchSpec& launch_spec() const { return launch_spec_; }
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
  LaunchSpec launch_spec_;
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
std::vector<Variable> rank_variables(uint32_t rank, const ResourceRequest& needs, const Rendezvous& master);

}  // namespace onward
