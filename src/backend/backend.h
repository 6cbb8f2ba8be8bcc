#pragma once

#include <optional>
#include <string>

#include "os/fd.h"
#include "scheduler/placer.h"

namespace onward {

// Starts workers for a coordinator, and tells it whether they are alive. It carries no orders or reports,
// since those go through files in the run folder.
//
// No function may wait for long, because the coordinator does nothing else meanwhile. Only the coordinator's
// thread may call it.
class Backend {
 public:
  virtual ~Backend() = default;

  // Starts a worker, and returns the event to record, in which BackendSet names the back end. The worker's
  // order and report files exist already. A pilot must only be named here and be submitted by poll(), so that
  // no job exists that the journal lacks. One that joins a running job is started by that job.
  virtual WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) = 0;
  // Is called after each step of the coordinator, when every added worker is durable in the journal.
  virtual void poll(Instant /*now*/) {}
  // Returns whether the run should wait for it to end its jobs, although nothing is left to run.
  virtual bool is_cleaning_up(Instant /*now*/) const { return false; }
  // Appends the sockets through which its workers can wake the coordinator.
  virtual void add_wakeups(std::vector<os::WakeupSocket*>& /*sockets*/) {}
  // Is called before the coordinator frees the run. Returns a message if it had to leave jobs behind.
  virtual std::optional<std::string> close() { return std::nullopt; }
  // Is called in place of close() if the run folder has gone, so that no later coordinator can end its jobs.
  // It may wait. Returns a message if it had to leave some behind.
  virtual std::optional<std::string> abandon() { return std::nullopt; }

  // The functions below are also called for the workers of earlier coordinators.

  // Returns whether the worker is alive. If that is unknown, the worker's heartbeat decides.
  virtual WorkerHealth probe(const WorkerState& worker) = 0;
  // Hints to the worker that it has new orders.
  virtual void notify(const WorkerAdded& /*worker*/) {}
  // Continues a worker that a signal has stopped, since it could not otherwise obey an order.
  virtual void resume(const WorkerAdded& /*worker*/) {}
  // Ends whatever the trial of a dead worker has left running.
  virtual void clean_up_after(const WorkerAdded& worker) = 0;
};

}  // namespace onward
