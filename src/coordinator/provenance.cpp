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

void add_git_state(RunStarted& start) {
  if (!is_in_repository(start.directory)) return;
  // Untracked files are left out: to find them takes minutes in a tree full of checkpoints.
  const auto status = os::output_of({"git", "--no-optional-locks", "status", "--porcelain=v2", "--branch",
                                     "--no-ahead-behind", "--untracked-files=no"},
                                    start.directory, std::chrono::seconds(10));
  if (!status) return;
  const std::string_view commit = os::labelled_value(*status, "# branch.oid");
  if (commit != "(initial)") start.git_commit = commit;
  start.git_dirty = std::ranges::any_of(
      split(*status, '\n'), [](std::string_view line) { return !line.empty() && line[0] != '#'; });
}

}  // namespace

RunStarted describe_start(const std::string& directory, const Inventory& inventory, Strings scenarios) {
  RunStarted start{os::time_of_day(),    std::string(version()), directory,
                   std::move(scenarios), inventory.machine,      inventory.capacity};
  add_git_state(start);
  return start;
}

}  // namespace onward
