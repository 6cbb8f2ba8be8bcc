#pragma once

#include <optional>
#include <string>

#include "run/coordinator_process.h"
#include "spec/spec.h"

namespace onward {

// A `setup`, `build` or `on_finish` command, ready to run. It runs on the coordinator's host and shares its
// terminal, so that it can ask for a password. Its output goes to the coordinator's standard error.
struct RunHook {
  Strings argv;
  std::optional<Strings> fallback_argv;
  std::vector<Variable> variables;
  Duration grace{};
  std::string log;  // If it is set, the output goes to this file.

  // Makes a hook. It gets those variables of `env` that `constants` can fill.
  static RunHook of(const CommandText& text, const LaunchSpec& launch_spec, const Fields& constants);
  bool operator==(const RunHook&) const = default;
};

// Both run the hook to its end, and return why it failed, if it did. A stop ends `setup`, which is no
// failure.
std::optional<std::string> run_setup(const RunHook& hook, const std::string& directory,
                                     CoordinatorProcess& process);
std::optional<std::string> run_on_finish(const RunHook& hook, const std::string& directory,
                                         os::SignalQueue& signals);

}  // namespace onward
