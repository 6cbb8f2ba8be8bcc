#pragma once

#include <functional>
#include <optional>
#include <span>

#include "model/attempt_result.h"
#include "os/spawn.h"
#include "spec/launch_spec.h"

namespace onward {

// Brings the processes of an attempt's command into being. AttemptRunner prepares their arguments,
// environment and output, and supervises them afterwards. Only the worker's main thread may call it.
class Executor {
 public:
  // Returns the arguments to try if the first ones cannot be executed, or nothing if there are none.
  using FallbackArgv = std::function<std::optional<Strings>()>;

  virtual ~Executor() = default;

  // Gets ready to start the ranks of one attempt, and adds to `result` how it will. This is not timed, and
  // may take long. The calls of start() that follow are for these launches, in the same order.
  virtual void prepare(const LaunchSpec& /*launch_spec*/, std::span<const os::Launch> /*launches*/,
                       AttemptResult& /*result*/) {}
  // Starts the process of one rank, which must become a child of this process so that ProcessTree can wait
  // for it. If the command cannot be executed, the result has a pid of 0 and says why.
  virtual os::Spawned start(os::Launch launch, const FallbackArgv& fallback_argv) = 0;
  // Returns the children that it keeps from one attempt to the next. They are no part of any attempt.
  virtual std::set<int> resident_pids() const { return {}; }
};

}  // namespace onward
