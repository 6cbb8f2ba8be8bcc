#include "backend/backend_set.h"

#include <algorithm>

namespace onward {

void BackendSet::add(std::string_view name, std::unique_ptr<Backend> backend) {
  backends_.emplace(name, std::move(backend));
}

WorkerAdded BackendSet::add_worker(const std::string& name, const WorkerRequest& request) {
  WorkerAdded added = backends_.at(active_)->add_worker(name, request);
  added.backend = active_;
  return added;
}

void BackendSet::poll(Instant now) {
  for (const auto& [name, backend] : backends_) backend->poll(now);
}

bool BackendSet::is_cleaning_up(Instant now) const {
  return std::ranges::any_of(backends_, [&](const auto& entry) { return entry.second->is_cleaning_up(now); });
}

void BackendSet::add_wakeups(std::vector<os::WakeupSocket*>& sockets) {
  for (const auto& [name, backend] : backends_) backend->add_wakeups(sockets);
}

std::optional<std::string> BackendSet::join_messages(std::optional<std::string> (Backend::*action)()) {
  Strings messages;
  for (const auto& [name, backend] : backends_) {
    if (auto message = (*backend.*action)()) messages.push_back(std::move(*message));
  }
  return messages.empty() ? std::nullopt : std::optional(join(messages, "\n"));
}

Backend& BackendSet::owner_of(const WorkerAdded& worker) {
  const auto found = backends_.find(worker.backend_name());
  if (found != backends_.end()) return *found->second;
  throw cannot_go_on("the run has a worker on the back end '{}', which this version of Onward lacks.",
                     worker.backend_name());
}

}  // namespace onward
