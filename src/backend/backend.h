#pragma once

#include <string>

#include "scheduler/scheduler.h"

namespace onward {

// The seam between a coordinator and the processes of its workers. Orders and reports go through the run
// folder.
class Backend {
 public:
  virtual ~Backend() = default;

  // The worker's two logs exist already. A pilot is only named here, and submitted by poll().
  virtual WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) = 0;
  // Called after each step, when the journal can no longer forget a pilot.
  virtual void poll(Instant /*now*/) {}
  // Whether to wait for it before the run ends, although it has nothing to run.
  virtual bool is_tidying(Instant /*now*/) const { return false; }

  // The rest are also asked about the workers of earlier coordinators.
  virtual WorkerHealth probe(const WorkerState& worker) = 0;
  // A hint that there are new orders.
  virtual void notify(const WorkerAdded& worker) = 0;
  // Continues a worker that a signal has stopped, since it could not otherwise obey.
  virtual void resume(const WorkerAdded& /*worker*/) {}
  // Ends what a dead worker's trial has left running.
  virtual void clean_up_after(const WorkerAdded& worker) = 0;
};

}  // namespace onward
