#include "cli/locate.h"

#include "base/path.h"
#include "os/file_system.h"
#include "store/layout.h"

namespace onward {
namespace {

bool is_run(const std::string& folder) { return os::disk().is_folder(RunLayout(folder).journal_dir()); }

}  // namespace

std::string folder_of_spec(const std::string& spec_path) { return os::absolute_path(parent_of(spec_path)); }

std::string default_run_folder(const std::string& directory, const std::string& name, Shard shard) {
  const std::string suffix = shard.count > 1 ? fmt::format(".shard-{}-of-{}", shard.index, shard.count) : "";
  return join_path(join_path(directory, "runs"), name + suffix);
}

void check_usable_as_run(const std::string& folder) {
  os::FileSystem& disk = os::disk();
  // Listed first: another `run` may be creating it right now, and the journal's folder is what it creates
  // first.
  const bool is_taken =
      disk.is_folder(folder) ? !disk.list(folder).empty() : disk.size(folder) && !disk.is_folder(folder);
  if (is_taken && !is_run(folder)) {
    throw bad_input("{} is not a run, and not an empty folder either. Choose another with --dir.",
                    os::short_path(folder));
  }
}

Strings locate_runs(const std::string& argument) {
  os::FileSystem& disk = os::disk();
  if (is_run(argument)) return {os::absolute_path(argument)};
  if (disk.is_folder(argument)) {
    throw bad_input("{} is not a run: it has no journal. Name a run folder or a spec.", argument);
  }
  if (!disk.size(argument)) {
    Strings near;
    for (const std::string& folder : {parent_of(argument), std::string("runs")}) {
      if (const auto name = nearest(file_name_of(argument), disk.list(folder))) {
        near.push_back(join_path(folder, *name));
      }
    }
    throw bad_input("there is no run or spec {}.{}", argument,
                    near.empty() ? "" : " Did you mean " + near.front() + "?");
  }
  const std::string usual = default_run_folder(folder_of_spec(argument), stem_of(argument), {});
  Strings runs;
  for (const std::string& name : disk.list(parent_of(usual))) {
    const std::string folder = join_path(parent_of(usual), name);
    if ((folder == usual || folder.starts_with(usual + ".shard-")) && is_run(folder)) runs.push_back(folder);
  }
  if (runs.empty()) {
    throw bad_input(
        "{} has not run yet: there is no {}. Start it with 'onward run', or name the folder that --dir was "
        "given.",
        argument, os::short_path(usual));
  }
  return runs;
}

std::string locate_run(const std::string& argument) {
  Strings runs = locate_runs(argument);
  if (runs.size() == 1) return runs.front();
  for (std::string& run : runs) run = os::short_path(run);
  throw bad_input("{} ran in shards. Name one of its runs: {}.", argument, join(runs, ", "));
}

Option run_argument(std::string& target) { return {"RUN", "", "A run folder, or its spec", &target}; }

Option trial_argument(Option::Target target) {
  return {"TRIAL", "", "A trial's id, or enough of its start", target};
}

}  // namespace onward
