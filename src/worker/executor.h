#pragma once

#include <functional>
#include <optional>

#include "os/spawn.h"

namespace onward {

// Brings the processes of an attempt's command into being. AttemptRunner prepares their arguments,
// environment and output, and supervises them afterwards. Only the worker's main thread may call it.
class Executor {
 public:
  // Returns the arguments to try if the first ones cannot be executed, or nothing if there are none.
  using FallbackArgv = std::function<std::optional<Strings>()>;

  virtual ~Executor() = default;

  // Starts the process of one rank, which must become a child of this process so that ProcessTree can wait
  // for it. If the command cannot be executed, the result has a pid of 0 and says why.
  virtual os::Spawned start(os::Launch launch, const FallbackArgv& fallback_argv) = 0;
};

}  // namespace onward
