#include "store/run_folder.h"

#include <algorithm>

#include "base/path.h"
#include "base/pattern.h"
#include "store/state_cache.h"

namespace onward {
namespace {

// Returns whether `path` is a folder, all of whose entries have a name that `pattern` matches.
bool holds_only(os::FileSystem& files, const std::string& path, const Pattern& pattern) {
  return files.is_folder(path) &&
         std::ranges::all_of(files.list(path), [&](const std::string& name) { return pattern.is_in(name); });
}

// Returns whether `path`, an entry of a folder with no journal, is left over from a deleted run. A trial that
// survives the deletion brings its folders back with `mkdir -p`. A new run can ignore them, because their
// names end in the token of another coordinator.
bool is_left_by_deleted_run(os::FileSystem& files, const RunLayout& layout, const std::string& path) {
  static const Pattern shard("^[0-9a-f]{2}$");
  static const Pattern trial_id("^[0-9a-f]{16}$");
  static const Pattern attempt_file(R"(^[0-9a-f]{16}\.\d+\.w\d+-\d+)");
  if (path == layout.by_hand_dir()) return holds_only(files, path, trial_id);
  if (path == layout.trials_dir()) {
    return holds_only(files, path, shard) &&
           std::ranges::all_of(files.list(path), [&](const std::string& name) {
             return holds_only(files, join_path(path, name), attempt_file);
           });
  }
  // These must be empty, because a new run would read what is in them as its own.
  const Strings others{layout.workers_dir(), layout.requests_dir(), layout.slurm_dir(),
                       layout.kubernetes_dir(), layout.tensorboard_dir()};
  return contains(others, path) && files.is_folder(path) && files.list(path).empty();
}

}  // namespace

RunFolder::RunFolder(os::FileSystem& files, std::string root, Cache cache)
    : files_(files), layout_(std::move(root)), journal_(files, layout_), workers_(files, layout_) {
  if (auto cached = cache == Cache::use ? load_state_cache(files_, layout_) : std::nullopt) {
    recorder_.start_from(std::move(cached->state));
    journal_.skip_to(cached->position.journal);
    workers_.skip_to(std::move(cached->position.reports));
    cached_records_ = cached->position.journal.sequence;
  }
  catch_up();
}

void RunFolder::catch_up() {
  journal_.catch_up([this](const Event& event) {
    if (!recorder_.unwritten().empty()) {
      throw cannot_go_on("it has grown since the workers' reports were read.");
    }
    recorder_.replay(event);
  });
}

void RunFolder::save_cache(const JournalPosition& end) {
  save_state_cache(files_, layout_, {.journal = end, .reports = workers_.offsets()}, state());
  cached_records_ = end.sequence;
}

std::map<std::string, std::string> RunFolder::collect(const WorkerWatch::Probe& probe, Instant now) {
  return workers_.collect(recorder_, probe, now);
}

AttemptFiles RunFolder::files_of(const Attempt& attempt) const {
  return layout_.attempt(attempt.filed_trial, attempt.filed_number, state().worker_of(attempt).worker);
}

std::vector<AttemptFiles> RunFolder::files_of_nodes(const Attempt& attempt) const {
  const ResourceRequest& needs = attempt.allocation().needs;
  std::vector<AttemptFiles> files;
  files.reserve(needs.nodes());
  for (uint32_t node = 0; node < needs.nodes(); ++node) {
    files.push_back(files_of(attempt).rank(node * needs.ranks_per_node()));
  }
  return files;
}

bool RunFolder::may_hooks_have_added_metrics(const Attempt& attempt) const {
  // The workers of later versions have a token in their names, after a second dash.
  const bool is_of_first_release = std::ranges::count(state().worker_of(attempt).worker, '-') < 2;
  return is_of_first_release && files_.size(files_of(attempt).hooks_file());
}

void check_usable_as_run(os::FileSystem& files, const std::string& folder) {
  const RunLayout layout(folder);
  const auto is_left_over = [&](const std::string& name) {
    return is_left_by_deleted_run(files, layout, folder + "/" + name);
  };
  // The folder is listed before the journal is looked for. Another `onward run` may be creating the run right
  // now, and it creates the journal's folder first.
  const bool is_taken = files.is_folder(folder) ? !std::ranges::all_of(files.list(folder), is_left_over)
                                                : files.size(folder) && !files.is_folder(folder);
  if (is_taken && !files.is_folder(layout.journal_dir())) {
    throw bad_input("{} is not a run, and not an empty folder either. Choose another with --dir.",
                    layout.name());
  }
}

}  // namespace onward
