#include "run/git_query.h"

#include <algorithm>

#include "base/path.h"
#include "os/file_system.h"
#include "os/kernel_files.h"

namespace onward {
namespace {

bool is_in_repository(const std::string& folder) {
  return os::disk().size(join_path(folder, ".git")) || (folder != "/" && is_in_repository(parent_of(folder)));
}

}  // namespace

GitQuery::GitQuery(const std::string& directory) {
  if (!is_in_repository(directory)) return;
  const os::Environment environment = os::Environment::inherited();
  // Untracked files are left out: to find them takes minutes in a tree full of checkpoints.
  git_.emplace(os::Launch{.argv = {"git", "--no-optional-locks", "status", "--porcelain=v2", "--branch",
                                   "--no-ahead-behind", "--untracked-files=no"},
                          .environment = &environment,
                          .directory = directory},
               std::chrono::seconds(10));
}

std::optional<GitState> GitQuery::answer() {
  if (!git_ || git_->wait().code != 0) return std::nullopt;
  const std::string& status = git_->wait().out;
  GitState state;
  const std::string_view commit = os::labelled_value(status, "# branch.oid");
  if (commit != "(initial)") state.git_commit = commit;
  state.git_dirty = std::ranges::any_of(
      split(status, '\n'), [](std::string_view line) { return !line.empty() && line[0] != '#'; });
  return state;
}

}  // namespace onward
