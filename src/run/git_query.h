#pragma once

#include "model/events.h"
#include "os/async_subprocess.h"

namespace onward {

// Asks git for the state of the repository that holds a folder, in a child process, so that the caller can do
// other work meanwhile. Only the main thread may use it.
class GitQuery {
 public:
  explicit GitQuery(const std::string& directory);

  bool is_done() { return !git_ || git_->result(); }
  // Waits for the answer. Returns nothing if the folder is in no repository, or if git fails.
  std::optional<GitState> answer();

 private:
  std::optional<os::AsyncSubprocess> git_;
};

}  // namespace onward
