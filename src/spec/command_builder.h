#pragma once

#include <map>
#include <string>

#include "base/trial_id.h"
#include "base/variable.h"
#include "spec/command.h"
#include "spec/launch_spec.h"
#include "spec/resources.h"

namespace onward {

// The values that differ from one launch of a LaunchSpec to the next. They fill placeholders and variables.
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
  std::string config_file;
  std::string notes_file;
  uint16_t service_port = 0;
};

// Returns the names of the placeholders that Onward fills itself, such as output_dir.
const Strings& builtin_placeholders();

// Returns whether a placeholder that Onward fills has another value for each trial of a cell.
bool differs_for_each_trial(std::string_view builtin);
// Returns whether Onward sets this environment variable for trials.
bool is_trial_variable(std::string_view name);

// Makes the commands and the environment of each launch from a LaunchSpec, whose templates it parses once. It
// is immutable, so any thread may use it.
class CommandBuilder {
 public:
  explicit CommandBuilder(LaunchSpec launch_spec);

  const LaunchSpec& launch_spec() const { return launch_spec_; }
  const Command& command() const { return command_; }
  const Command& before() const { return before_; }
  const Command& after() const { return after_; }
  // Returns the LaunchSpec of the service, which must exist. Its `before` is the service's `ready`.
  const CommandBuilder& service() const { return *service_; }
  // Returns a hash that is equal for launches that can share a service, or 0 if there is no service.
  uint64_t service_key(const Fields& params, const std::string& directory,
                       const ResourceRequest& needs) const;

  // Returns whether the LaunchSpec has a placeholder of this name. The folders also count if it needs them in
  // another way.
  bool mentions(std::string_view builtin) const { return contains(mentioned_, builtin); }

  // Returns the content of {{config_file}}. Throws if a parameter does not fit into the file.
  std::string config_text(const LaunchContext& context) const;
  // Returns the function that gives each placeholder's value. `context` must outlive it.
  Template::Lookup lookup(const LaunchContext& context) const;

  // Returns the variables of the spec's `env`. One with {{name?}} is unset if that parameter is null.
  std::vector<Variable> spec_variables(const LaunchContext& context) const;
  // Returns the ONWARD_ variables that every trial gets.
  std::vector<Variable> trial_variables(const LaunchContext& context) const;

 private:
  LaunchSpec launch_spec_;
  Command command_;
  Command before_;
  Command after_;
  std::vector<Template> resume_args_;
  std::map<std::string, Template> env_;
  std::map<std::string, Template> config_templates_;
  Strings mentioned_;
  std::shared_ptr<const CommandBuilder> service_;
};

// Returns a variable of `env` with its placeholders filled, or nothing if it is to be unset.
std::optional<std::string> fill_variable(Template value, const Template::Lookup& lookup);

// Returns those variables of `env` that `constants` can fill.
std::vector<Variable> constant_variables(const EnvTemplates& env, const Fields& constants);

// The address at which the ranks of an attempt find each other.
struct Rendezvous {
  std::string address;  // empty: this machine
  uint16_t port = 0;
};

// Returns RANK, WORLD_SIZE and the other variables that torchrun would set for this rank.
std::vector<Variable> rank_variables(uint32_t rank, const ResourceRequest& needs, const Rendezvous& master);

}  // namespace onward
