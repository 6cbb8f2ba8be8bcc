#pragma once

#include "worker/executor.h"

namespace onward {

// An Executor that starts a new program for each process, with fork and exec.
class SpawnExecutor final : public Executor {
 public:
  os::Spawned start(os::Launch launch, const FallbackArgv& fallback_argv) override {
    return os::spawn_or(std::move(launch), fallback_argv);
  }
};

}  // namespace onward
