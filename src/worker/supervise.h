#pragma once

#include <span>

#include "worker/coordinator_link.h"
#include "worker/output_capture.h"
#include "worker/process_monitor.h"
#include "worker/process_tree.h"
#include "worker/remote_nodes.h"
#include "worker/service.h"
#include "worker/training_tracker.h"

namespace onward {

// What supervise() must keep up to date while processes run. Any of the pointers may be null.
struct Observers {
  std::span<OutputCapture> captures;
  ProcessMonitor* monitor = nullptr;
  TrainingTracker* tracker = nullptr;
  RemoteNodes* remote_nodes = nullptr;
  bool obeys_termination = true;  // otherwise only a forced stop ends the phase early
  Service* service = nullptr;     // its death ends the phase as a stall does
};

// Blocks until the tree's current phase is over. Meanwhile it copies output, polls the observers and handles
// orders. Call it from the worker's main thread; it may advance the tree on a second one.
void supervise(ProcessTree& tree, CoordinatorLink& link, const Observers& observers);

}  // namespace onward
