#pragma once

#include <map>

#include "backend/backend.h"
#include "os/fd.h"
#include "store/layout.h"

namespace onward {

// Workers as processes of this host, each in a session of its own so that it outlives us and our terminal.
class LocalBackend final : public Backend {
 public:
  LocalBackend(RunLayout layout, std::string accelerator_model)
      : layout_(std::move(layout)), accelerator_model_(std::move(accelerator_model)) {}

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override;
  WorkerHealth probe(const WorkerState& worker) override;
  void notify(const WorkerAdded& worker) override;
  void resume(const WorkerAdded& worker) override;
  void clean_up_after(const WorkerAdded& worker) override;

  // Until a worker rings or ends, `other_fd` is readable, or the deadline.
  void wait_until(Instant deadline, int other_fd);

 private:
  RunLayout layout_;
  std::string accelerator_model_;
  std::map<std::string, os::WakeupSocket> wakeups_;
};

}  // namespace onward
