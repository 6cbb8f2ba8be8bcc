#pragma once

#include <string>

#include "core/events.h"

namespace onward {

// The seam between a coordinator and the processes of its workers. Orders and reports go through the run
// folder.
class Backend {
 public:
  virtual ~Backend() = default;

  // The worker's two logs exist already.
  virtual WorkerAdded start_worker(const std::string& name) = 0;

  // The rest are also asked about the workers of earlier coordinators.
  virtual Liveness probe(const WorkerAdded& worker) = 0;
  // A hint that there are new orders.
  virtual void ring(const WorkerAdded& worker) = 0;
  // Ends what a dead worker's trial has left running.
  virtual void clean_up_after(const WorkerAdded& worker) = 0;
};

}  // namespace onward
