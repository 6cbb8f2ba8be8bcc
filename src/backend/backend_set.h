#pragma once

#include <map>
#include <memory>

#include "backend/backend.h"

namespace onward {

// Several back ends that act as one. A run that has changed its back end may still have workers on the old
// one, so each call about a worker goes to the back end that started it. New workers come from the active
// one. Only the coordinator's thread may call it.
class BackendSet final : public Backend {
 public:
  explicit BackendSet(std::string active) : active_(std::move(active)) {}

  void add(std::string_view name, std::unique_ptr<Backend> backend);

  WorkerAdded add_worker(const std::string& name, const WorkerRequest& request) override;
  void poll(Instant now) override;
  bool is_cleaning_up(Instant now) const override;
  void add_wakeups(std::vector<os::WakeupSocket*>& sockets) override;
  std::optional<std::string> close() override { return join_messages(&Backend::close); }
  std::optional<std::string> abandon() override { return join_messages(&Backend::abandon); }
  WorkerHealth probe(const WorkerState& worker) override { return owner_of(worker.added).probe(worker); }
  void notify(const WorkerAdded& worker) override { owner_of(worker).notify(worker); }
  void resume(const WorkerAdded& worker) override { owner_of(worker).resume(worker); }
  void clean_up_after(const WorkerAdded& worker) override { owner_of(worker).clean_up_after(worker); }

 private:
  std::optional<std::string> join_messages(std::optional<std::string> (Backend::*action)());
  // Throws if the worker belongs to a back end that this build lacks.
  Backend& owner_of(const WorkerAdded& worker);

  std::string active_;
  std::map<std::string, std::unique_ptr<Backend>, std::less<>> backends_;
};

}  // namespace onward
