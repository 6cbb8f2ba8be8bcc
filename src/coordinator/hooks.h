#pragma once

#include <optional>
#include <string>

#include "coordinator/life.h"
#include "spec/spec.h"

// `setup` and `on_finish`. They run beside the coordinator, and their output goes to its stderr.
namespace onward {

struct HookPlace {
  std::string directory;
  std::string run_folder;
};

// Both return why the hook failed, if it did. A stop ends `setup`, which is then no failure.
std::optional<std::string> run_setup(const Scenario& scenario, const HookPlace& place, Life& life);
std::optional<std::string> run_on_finish(const Spec& spec, const HookPlace& place, ExitCode code,
                                         os::SignalQueue& signals);

}  // namespace onward
