#include "run/git_query.h"

#include <algorithm>

#include "base/hash.h"
#include "base/path.h"
#include "os/atomic_file.h"
#include "os/file_system.h"
#include "os/kernel_files.h"
#include "spec/repository.h"

namespace onward {

GitQuery::GitQuery(const std::string& directory, bool wants_diff)
    : directory_(directory), wants_diff_(wants_diff) {
  if (!repository_of(directory)) return;
  const os::Environment environment = os::Environment::inherited();
  // Untracked files are left out: to find them takes minutes in a tree full of checkpoints.
  status_.emplace(os::Launch{.argv = {"git", "--no-optional-locks", "status", "--porcelain=v2", "--branch",
                                      "--no-ahead-behind", "--untracked-files=no"},
                             .environment = &environment,
                             .directory = directory},
                  std::chrono::seconds(10));
}

void GitQuery::read_status() {
  if (!status_) return;
  const os::AsyncSubprocess::Result status = status_->wait();
  status_.reset();
  if (status.code != 0) return;
  GitState& state = state_.emplace();
  const std::string_view commit = os::labelled_value(status.out, "# branch.oid");
  if (commit != "(initial)") state.git_commit = commit;
  state.git_dirty = std::ranges::any_of(
      split(status.out, '\n'), [](std::string_view line) { return !line.empty() && line[0] != '#'; });
  if (!wants_diff_ || state.git_dirty == false || !state.git_commit) return;
  // Unlike `git diff`, diff-index ignores the user's settings, with which the output might not apply.
  const os::Environment environment = os::Environment::inherited();
  diff_.emplace(os::Launch{.argv = {"bash", "-o", "pipefail", "-c",
                                    R"(git diff-index --patch --binary "$0" | head -c "$1")",
                                    *state.git_commit, std::to_string(kMaxDiffBytes + 1)},
                           .environment = &environment,
                           .directory = directory_},
                std::chrono::seconds(3));
}

bool GitQuery::is_done() {
  if (status_ && status_->result()) read_status();
  return !status_ && (!diff_ || diff_->result());
}

std::optional<GitState> GitQuery::answer() {
  read_status();
  if (state_ && diff_) {
    const os::AsyncSubprocess::Result& diff = diff_->wait();
    if (diff.code == 0 && !diff.out.empty() && diff.out.size() <= kMaxDiffBytes) {
      state_->git_diff = to_hex(hash_bytes(diff.out));
    }
  }
  return state_;
}

void GitQuery::save_diff(const RunLayout& layout) {
  const std::string name = answer().value_or(GitState()).git_diff;
  if (!diff_ || name.empty() || os::disk().size(layout.diff_file(name))) return;
  os::disk().make_folders(parent_of(layout.diff_file(name)));
  os::AtomicFile(layout.diff_file(name)).commit(diff_->wait().out);
}

}  // namespace onward
