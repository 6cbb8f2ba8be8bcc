#include "cli/running/code_source.h"

#include <algorithm>

#include "base/path.h"
#include "base/unicode.h"
#include "os/atomic_file.h"
#include "run/git_query.h"
#include "run/snapshot.h"
#include "run/test_collection.h"
#include "spec/function.h"

namespace onward {
namespace {

// Returns the git state of the run's latest snapshot, whose number is 0 if it has none.
GitState latest_snapshot(const RunLayout& layout) {
  const RunFolder run(os::disk(), layout.root());
  const std::vector<GitState>& states = run.state().git_states();
  return states.empty() ? GitState() : *std::ranges::max_element(states, {}, &GitState::snapshot);
}

// The same function is saved again at each start, because its lines may have moved, which tracebacks show.
void save_function(const std::string& from, const std::string& to) {
  const auto bytes = os::disk().read_all(from);
  if (!bytes) throw cannot_go_on("the function's file, {}, is gone.", from);
  os::disk().make_folders(parent_of(to));
  os::AtomicFile(to).commit(*bytes);
}

void run_from(const std::string& root, const std::string& original, Spec& spec) {
  for (Scenario& scenario : spec.scenarios) {
    scenario.launch_spec.snapshot = root;
    scenario.launch_spec.snapshot_of = original;
  }
}

void tell_of_snapshot(const Snapshot& snapshot, bool is_new, const RunFlags& flags, Spec& spec) {
  for (const Scenario& scenario : spec.scenarios) {
    const CommandText& command = scenario.launch_spec.command;
    if (!contains(command.script + join(command.arguments, " "), snapshot.original() + "/")) continue;
    add_unique(spec.warnings,
               fmt::format("the command has an absolute path into {}, which bypasses the snapshot. For code, "
                           "use a relative one.",
                           snapshot.original()));
  }
  if (is_new) return;
  Strings changed = snapshot.changed_files();
  // The spec and the files that it names are read from the original at every start.
  std::erase_if(changed, [&](const std::string& name) {
    const auto is_it = [&](const std::string& path) {
      return os::absolute_path(join_path(parent_of(flags.spec.value_or(".")), path)) ==
             join_path(snapshot.original(), name);
    };
    const auto names_it = [&](const auto& entry) { return is_it(entry.first); };
    return is_it(file_name_of(flags.spec.value_or(""))) ||
           std::ranges::any_of(spec.source.configs, names_it) ||
           std::ranges::any_of(spec.source.tables, names_it);
  });
  if (changed.empty()) return;
  spec.warnings.push_back(fmt::format(
      "trials run from the snapshot in {}, which lacks your changes to {}. To move to the "
      "new code, add --update-snapshot. Finished trials then keep their results, unless you add --redo true.",
      os::short_path(snapshot.root()), shortened(join(changed, ", "), 200)));
}

}  // namespace

void load_spec_and_code(SpecSource source, const RunFlags& flags, RunInputs& inputs) {
  const RunLayout layout(inputs.run_folder);
  // Git takes as long as all the rest of a start, so it is asked early.
  const auto git = std::make_shared<GitQuery>(inputs.directory);
  inputs.git_state = [git] { return git->answer().value_or(GitState()); };
  inputs.save_code = [git, layout, file = flags.function, header = source.function] {
    git->save_diff(layout);
    if (file) save_function(*file, layout.function_file(function_id(header)));
  };

  // A resume must hash `identity.files` in the snapshot, so that is looked up before the spec is loaded.
  const bool may_have_snapshot =
      !flags.is_isolated && contains(source.text + join(source.overrides, " "), "snapshot");
  const GitState earlier = may_have_snapshot ? latest_snapshot(layout) : GitState();
  const bool is_new = earlier.snapshot == 0 || flags.updates_snapshot;
  std::shared_ptr<const Snapshot> snapshot;
  if (!is_new && os::disk().is_folder(layout.snapshot_dir(earlier.snapshot))) {
    snapshot = std::make_shared<Snapshot>(inputs.directory, layout, earlier.snapshot);
    const SpecFolder folder(inputs.directory, snapshot->path_for(inputs.directory), collect_tests);
    inputs.spec = load_spec(source, &folder);
  }
  if (!inputs.spec.snapshot) {
    const SpecFolder folder(inputs.directory, {}, collect_tests);
    inputs.spec = load_spec(std::move(source), &folder);
  }
  if (flags.recorded) run_from(flags.recorded->snapshot, flags.recorded->snapshot_of, inputs.spec);
  if (flags.updates_snapshot && !inputs.spec.snapshot) {
    throw bad_input("--update-snapshot needs 'snapshot: true' in the spec.");
  }
  if (!inputs.spec.snapshot || flags.is_isolated) return;

  if (is_new) {
    snapshot = std::make_shared<Snapshot>(inputs.directory, layout, earlier.snapshot + 1);
    snapshot->check_size();
  } else if (!snapshot) {
    throw bad_input("the run's snapshot, {}, is gone. To run the code as it is now, add --update-snapshot.",
                    os::short_path(layout.snapshot_dir(earlier.snapshot)));
  }
  tell_of_snapshot(*snapshot, is_new, flags, inputs.spec);
  run_from(snapshot->root(), snapshot->original(), inputs.spec);
  inputs.spec_directory = std::exchange(inputs.directory, snapshot->path_for(inputs.directory));
  inputs.git_state = [git, earlier, is_new] {
    GitState state = is_new ? git->answer().value_or(GitState()) : earlier;
    state.git_diff.clear();
    state.snapshot = earlier.snapshot + (is_new ? 1 : 0);
    return state;
  };
  inputs.save_code = [snapshot, is_new, directory = inputs.directory] {
    is_new ? snapshot->write() : snapshot->add_links();
    os::disk().make_folders(directory);
  };
}

}  // namespace onward
