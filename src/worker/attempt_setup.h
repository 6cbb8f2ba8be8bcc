#pragma once

#include "worker/attempt.h"

namespace onward {

struct AttemptRunner::Setup {
  const Task& task;
  const AttemptFiles& files;
  const Checkpoint* resume_from;
  LaunchContext context;
  uint32_t node = 0;  // this node's position among the trial's nodes

  const LaunchSpec& launch_spec() const { return task.builder->launch_spec(); }

  // Creates the folders and the files that the command is told of.
  void make_files() const;
};

}  // namespace onward
