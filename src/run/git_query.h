#pragma once

#include "model/events.h"
#include "os/async_subprocess.h"
#include "store/layout.h"

namespace onward {

// The diff of a dirty tree is saved only up to this size.
constexpr uint64_t kMaxDiffBytes = kMiB;

// Asks git for the state of the repository that holds a folder, in child processes, so that the caller can do
// other work meanwhile. Only the main thread may use it.
class GitQuery {
 public:
  // With `wants_diff`, it also asks for the diff of the tracked files if any has changed.
  explicit GitQuery(const std::string& directory, bool wants_diff = true);

  bool is_done();
  // Waits for the answer. Returns nothing if the folder is in no repository, or if git fails.
  std::optional<GitState> answer();
  // Writes the diff that the answer names to the run folder, if it names one.
  void save_diff(const RunLayout& layout);

 private:
  void read_status();

  std::string directory_;
  bool wants_diff_;
  std::optional<os::AsyncSubprocess> status_;
  std::optional<os::AsyncSubprocess> diff_;
  std::optional<GitState> state_;
};

}  // namespace onward
