#pragma once

#include <span>

#include "worker/coordinator_link.h"
#include "worker/output_capture.h"
#include "worker/process_monitor.h"
#include "worker/process_tree.h"
#include "worker/remote_nodes.h"
#include "worker/training_tracker.h"

namespace onward {

struct Observers {
  std::span<OutputCapture> captures;
  ProcessMonitor* monitor = nullptr;
  TrainingTracker* tracker = nullptr;
  RemoteNodes* remote_nodes = nullptr;
  bool obeys_termination = true;  // otherwise only a forced stop ends the phase early
};

// Sees the tree's present phase to its end, copying output and attending to orders meanwhile.
void supervise(ProcessTree& tree, CoordinatorLink& link, const Observers& watch);

}  // namespace onward
