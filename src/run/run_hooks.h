#pragma once

#include <optional>
#include <string>

#include "run/coordinator_process.h"
#include "spec/spec.h"

namespace onward {

// `setup` or `on_finish`, ready to run. They run beside the coordinator and share its terminal, so that they
// can ask for a password, and their output goes to its stderr.
struct RunHook {
  Strings argv;
  std::optional<Strings> fallback_argv;
  std::vector<Variable> variables;
  Duration grace{};

  // `env` is given as far as `constants` can fill it.
  static RunHook of(const CommandText& text, const LaunchSpec& launch_spec, const Fields& constants);
  bool operator==(const RunHook&) const = default;
};

// Both return why the hook failed, if it did. A stop ends `setup`, which is then no failure.
std::optional<std::string> run_setup(const RunHook& hook, const std::string& directory,
                                     CoordinatorProcess& process);
std::optional<std::string> run_on_finish(const RunHook& hook, const std::string& directory,
                                         os::SignalQueue& signals);

}  // namespace onward
