#pragma once

#include <deque>
#include <list>

#include "store/layout.h"
#include "worker/executor.h"
#include "worker/warm_python.h"

namespace onward {

// The Executor for `preload`. It starts each rank as a fork of a Python that has the libraries imported. It
// keeps a few such processes, one for each script and each value of the variables that the imports read.
// Wherever a fork could differ from a fresh start, it starts a new program and says why.
class PreloadExecutor final : public Executor {
 public:
  // `link` must outlive it.
  PreloadExecutor(RunLayout layout, CoordinatorLink& link) : layout_(std::move(layout)), link_(link) {}

  void prepare(const LaunchSpec& launch_spec, std::span<const os::Launch> launches,
               AttemptResult& result) override;
  os::Spawned start(os::Launch launch, const FallbackArgv& fallback_argv) override;
  std::set<int> resident_pids() const override;

 private:
  // Returns null if the launch must start cold.
  WarmPython* process_for(const WarmPython::Key& key, const os::Launch& launch, Instant deadline, size_t room,
                          AttemptResult& result);

  RunLayout layout_;
  CoordinatorLink& link_;
  std::list<WarmPython> processes_;  // The one that was used last comes first.
  std::deque<WarmPython*> chosen_;   // There is one for each rank that has yet to start.
  std::vector<std::pair<WarmPython::Key, std::string>> cold_;  // Each has its reason.
  bool learns_ = true;
};

}  // namespace onward
