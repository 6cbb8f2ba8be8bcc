#include "run/clean.h"

#include <cerrno>

#include "base/path.h"
#include "os/clock.h"
#include "run/run_control.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

// Adds the checkpoint folders of a trial's attempts that ended badly. A folder that still holds a needed
// checkpoint has its entries added one by one, so that the caller can drop the needed ones.
void add_unannounced(const RunFolder& run, const Trial& trial, std::set<std::string>& paths) {
  for (const Attempt& attempt : trial.attempts) {
    if (attempt.status == Status::running || attempt.status == Status::pending) continue;
    // A script that ends well may leave its final model there, unannounced.
    if (attempt.status == Status::ok) continue;
    const std::string folder = run.files_of(attempt).checkpoint_dir();
    const std::string relative = folder.substr(run.layout().root().size() + 1);
    paths.insert(relative);
    if (!run.state().needs_path(relative)) continue;
    for (const std::string& name : run.files().list(folder)) paths.insert(join_path(relative, name));
  }
}

// Adds every checkpoint that was ever committed, since a crash may have come between the journal's record of
// a discard and the deletion.
void add_committed(RunFolder& run, std::set<std::string>& paths) {
  const auto add = [&](const Event& event) {
    if (const auto* saved = std::get_if<Saved>(&event)) paths.insert(saved->checkpoint.path);
  };
  JournalReader(run.files(), run.layout()).catch_up(add);
  std::ranges::for_each(run.recorder().unwritten(), add);
  // A trial that is running may be saving over one of them.
  for (const Trial* trial : run.state().running()) {
    const std::string folder =
        run.files_of(trial->attempts.back()).checkpoint_dir().substr(run.layout().root().size() + 1);
    std::erase_if(paths, [&](const std::string& path) { return is_under(path, folder); });
  }
}

// Records that every finished trial but the `keepers` gives up its checkpoints. Returns the paths that hold
// checkpoint files which no trial needs any more.
Strings discard_checkpoints(RunFolder& run, const std::set<TrialId>& keepers) {
  for (const Trial& trial : run.state().trials()) {
    while (is_finished(trial.status) && !keepers.contains(trial.def.id) && !trial.checkpoints.empty()) {
      run.recorder().record(Discarded{trial.def.id, trial.checkpoints.back()->path});
    }
  }
  std::set<std::string> paths;
  add_committed(run, paths);
  for (const Trial& trial : run.state().trials()) {
    if (!keepers.contains(trial.def.id)) add_unannounced(run, trial, paths);
  }
  std::erase_if(paths, [&](const std::string& path) {
    return run.state().needs_path(path) || !run.files().inspect(join_path(run.layout().root(), path));
  });
  // A path inside another is deleted with it, and must not be counted twice.
  Strings outermost;
  for (const std::string& path : paths) {
    std::string around = parent_of(path);
    while (contains(around, "/") && !paths.contains(around)) around = parent_of(around);
    if (!paths.contains(around)) outermost.push_back(path);
  }
  return outermost;
}

std::vector<Collector> collectors_of(const RunFolder& run, const std::optional<std::string>& spec_path) {
  if (run.state().specs().empty()) return {};
  Spec spec = load_spec(run.state().specs().back());
  std::vector<Collector> collectors = collectors_of_checkpoints(spec);
  if (spec_path) adopt_analysis_keys(spec, read_spec_file(*spec_path));
  std::ranges::move(collectors_of_checkpoints(spec), std::back_inserter(collectors));
  return collectors;
}

bool has_room_for(const RunFolder& run, uint64_t bytes) {
  const std::string probe = join_path(run.layout().root(), ".room");
  bool has_room = true;
  try {
    run.files().overwrite(probe, std::string(bytes, '?'));
    run.files().sync(probe);
  } catch (const Error& error) {
    if (error.error_number() != ENOSPC && error.error_number() != EDQUOT) throw;
    has_room = false;
  }
  run.files().remove(probe);
  return has_room;
}

// Files are normally deleted only after the journal records that. A full disk cannot take those records, so
// there the first few files are deleted beforehand.
void make_room_for_journal(RunFolder& run, const Strings& paths, const IsSpared& is_spared) {
  const uint64_t needed = 64 * kKiB + 512 * run.recorder().unwritten().size();
  for (auto path = paths.begin(); path != paths.end() && !has_room_for(run, needed); ++path) {
    delete_checkpoint(run.files(), run.layout(), *path, is_spared);
  }
}

}  // namespace

CheckpointCleanup::CheckpointCleanup(const std::string& run_folder,
                                     const std::optional<std::string>& spec_path, const OnWait& on_wait)
    : run_(os::disk(), run_folder) {
  wait_until_free(run_, on_wait);
  run_.collect(probe_locally, os::now());
  kept_ = find_protected_trials(run_, spec_path);
  paths_ = discard_checkpoints(run_, kept_.trials);
  collectors_ = collectors_of(run_, spec_path);
  is_spared_ = metric_files(run_.files(), collectors_);
  std::erase_if(paths_, [&](const std::string& path) {
    const uint64_t bytes = bytes_under(run_.files(), run_.layout(), path, is_spared_);
    bytes_ += bytes;
    return bytes == 0 && bytes_under(run_.files(), run_.layout(), path) > 0;
  });
}

void CheckpointCleanup::apply() {
  make_room_for_journal(run_, paths_, is_spared_);
  run_temporary_coordinator(run_, [&](CoordinatorProcess& process) {
    process.coordinator().spare_files_of(collectors_);
    process.coordinator().commit_now();
    for (const std::string& path : paths_) delete_checkpoint(run_.files(), run_.layout(), path, is_spared_);
  });
}

}  // namespace onward
