#include "cli/running/code_source.h"

#include <algorithm>

#include "base/path.h"
#include "base/unicode.h"
#include "os/atomic_file.h"
#include "run/checkouts.h"
#include "run/git_query.h"
#include "run/snapshot.h"
#include "run/test_collection.h"
#include "spec/function.h"
#include "spec/repository.h"

namespace onward {
namespace {

// The state of git when a snapshot was taken. Its number is 0 if the run has none.
struct SnapshotState : GitState {
  std::string version;  // what `identity.git` takes the snapshot's code to be
};

SnapshotState latest_snapshot(const RunLayout& layout) {
  const RunFolder run(os::disk(), layout.root());
  const std::vector<Start>& starts = run.state().starts();
  if (starts.empty()) return {};
  const Start& first =
      *std::ranges::max_element(starts, {}, [](const Start& start) { return start.record.snapshot; });
  const std::string& version = run.state().specs()[first.spec].git;
  return {first.record, version.empty() ? fmt::format("snapshot {}", first.record.snapshot) : version};
}

// The same function is saved again at each start, because its lines may have moved, which tracebacks show.
void save_function(const std::string& from, const std::string& to) {
  const auto bytes = os::disk().read_all(from);
  if (!bytes) throw cannot_go_on("the function's file, {}, is gone.", from);
  os::disk().make_folders(parent_of(to));
  os::AtomicFile(to).commit(*bytes);
}

void run_from(const std::string& root, const std::string& original, RunInputs& inputs) {
  inputs.repository = original;
  for (Scenario& scenario : inputs.spec.scenarios) {
    scenario.launch_spec.snapshot = root;
    scenario.launch_spec.snapshot_of = original;
  }
}

// `copy` names what trials run from, such as "snapshot".
void warn_of_absolute_paths(const std::string& original, std::string_view copy, Spec& spec) {
  std::vector<CommandText> commands{spec.build.command};
  for (const Scenario& scenario : spec.scenarios) {
    commands.push_back(scenario.launch_spec.command);
    commands.push_back(scenario.launch_spec.service.value_or(ServiceSpec()).command);
  }
  for (const CommandText& command : commands) {
    if (!contains(command.script + join(command.arguments, " "), original + "/")) continue;
    add_unique(spec.warnings,
               fmt::format("the command has an absolute path into {}, which bypasses the {}. For code, "
                           "use a relative one.",
                           original, copy));
  }
}

void use_checkouts(const RunFlags& flags, RunInputs& inputs) {
  inputs.repository = Repository(inputs.directory).root();
  inputs.checkouts = plan_checkouts(inputs.spec, inputs.directory,
                                    flags.checkouts.value_or(RunLayout(inputs.run_folder).checkouts_dir()));
  warn_of_absolute_paths(inputs.repository, "checkouts", inputs.spec);
}

void tell_of_snapshot(const Snapshot& snapshot, bool is_new, const RunFlags& flags, Spec& spec) {
  warn_of_absolute_paths(snapshot.original(), "snapshot", spec);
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
  const SnapshotState earlier = may_have_snapshot ? latest_snapshot(layout) : SnapshotState();
  const bool is_new = earlier.snapshot == 0 || flags.updates_snapshot;
  std::shared_ptr<const Snapshot> snapshot;
  if (!is_new && os::disk().is_folder(layout.snapshot_dir(earlier.snapshot))) {
    snapshot = std::make_shared<Snapshot>(inputs.directory, layout, earlier.snapshot);
    const SpecFolder folder(inputs.directory, snapshot->path_for(inputs.directory), collect_tests);
    SpecSource of_snapshot = source;
    of_snapshot.git = earlier.version;
    inputs.spec = load_spec(std::move(of_snapshot), &folder);
    if (std::ranges::all_of(inputs.spec.scenarios,
                            [](const Scenario& scenario) { return scenario.git.empty(); })) {
      inputs.spec.source.git.clear();
    }
  }
  if (!inputs.spec.snapshot) {
    const SpecFolder folder(inputs.directory, {}, collect_tests);
    inputs.spec = load_spec(std::move(source), &folder);
  }
  if (flags.recorded) run_from(flags.recorded->snapshot, flags.recorded->snapshot_of, inputs);
  if (!inputs.spec.revisions.empty()) use_checkouts(flags, inputs);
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
  run_from(snapshot->root(), snapshot->original(), inputs);
  inputs.spec_directory = std::exchange(inputs.directory, snapshot->path_for(inputs.directory));
  inputs.git_state = [git, earlier, is_new] {
    GitState state = is_new ? git->answer().value_or(GitState()) : GitState(earlier);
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
