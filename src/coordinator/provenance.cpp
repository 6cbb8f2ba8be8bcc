#include "coordinator/provenance.h"

#include <algorithm>

#include "base/path.h"
#include "base/version.h"
#include "os/clock.h"
#include "os/errand.h"
#include "os/file_system.h"
#include "os/kernel_files.h"
#include "os/spawn.h"

namespace onward {
namespace {

bool is_in_repository(const std::string& folder) {
  return os::disk().size(join_path(folder, ".git")) || (folder != "/" && is_in_repository(parent_of(folder)));
}

std::optional<std::string> git_status_of(const std::string& directory) {
  // Untracked files are left out: to find them takes minutes in a tree full of checkpoints.
  return os::output_of({"git", "--no-optional-locks", "status", "--porcelain=v2", "--branch",
                        "--no-ahead-behind", "--untracked-files=no"},
                       directory, std::chrono::seconds(10));
}

}  // namespace

Provenance::Provenance(const std::string& directory) : directory_(directory) {
  if (is_in_repository(directory)) git_status_ = std::async(std::launch::async, git_status_of, directory);
}

RunStarted Provenance::describe_start(const Inventory& inventory, Strings scenarios) {
  RunStarted start{os::time_of_day(),    std::string(version()), directory_,
                   std::move(scenarios), inventory.machine,      inventory.capacity};
  const auto status = git_status_.valid() ? git_status_.get() : std::nullopt;
  if (!status) return start;
  const std::string_view commit = os::labelled_value(*status, "# branch.oid");
  if (commit != "(initial)") start.git_commit = commit;
  start.git_dirty = std::ranges::any_of(
      split(*status, '\n'), [](std::string_view line) { return !line.empty() && line[0] != '#'; });
  return start;
}

}  // namespace onward
