#pragma once

#include <map>

#include "backend/backend.h"
#include "backend/local/sharing_folder.h"
#include "os/fd.h"
#include "store/layout.h"

namespace onward {

// Runs workers as processes on this host. Each is started with setsid(), so that it outlives the coordinator
// and its terminal. Backend describes the functions. Only the coordinator's thread may call it.
class LocalBackend final : public Backend {
 public:
  // `sharing` is the run's open entry among those of the host, or null.
  LocalBackend(RunLayout layout, std::string accelerator_model, std::shared_ptr<SharingFolder> sharing)
      : layout_(std::move(layout)),
        accelerator_model_(std::move(accelerator_model)),
        sharing_(std::move(sharing)) {}
  LocalBackend(const LocalBackend&) = delete;
  LocalBackend& operator=(const LocalBackend&) = delete;
  ~LocalBackend() override {
    if (sharing_) sharing_->close();
  }

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override;
  WorkerHealth probe(const WorkerState& worker) override;
  void notify(const WorkerAdded& worker) override;
  void resume(const WorkerAdded& worker) override;
  void clean_up_after(const WorkerAdded& worker) override;
  void add_wakeups(std::vector<os::WakeupSocket*>& sockets) override;
  std::optional<std::string> close() override;

 private:
  RunLayout layout_;
  std::string accelerator_model_;
  std::shared_ptr<SharingFolder> sharing_;
  std::map<std::string, os::WakeupSocket> wakeups_;  // One for each worker that this object has started.
};

}  // namespace onward
