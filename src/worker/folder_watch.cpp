#include "worker/folder_watch.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/path.h"
#include "base/pattern.h"
#include "formats/torch_archive.h"

namespace onward {
namespace {

// Returns the number after "step" in a checkpoint's name, or else the name's last integer. The digits of an
// extension such as .h5 do not count, and a rank's or a score's count only if there are no others.
std::optional<int64_t> step_in_name(std::string_view name) {
  static const Pattern labelled(R"(step[=_-]?(\d+))");
  static const Pattern extension(R"(\.[a-z]+\d+$)");
  static const Pattern other_number(R"((?i)rank[=_-]?\d+|\d+\.\d+)");
  static const Pattern integer(R"(\d+)");
  std::optional<int64_t> step;
  const auto take = [&](std::string_view digits) { step = parse_integer(digits); };
  labelled.for_each_capture(name, take);
  if (!step) integer.for_each_capture(other_number.removed_from(extension.removed_from(name)), take);
  if (!step) integer.for_each_capture(extension.removed_from(name), take);
  return step;
}

// Lightning's last.ckpt has no number, and epoch=3-val_loss=0.25.ckpt has a misleading one.
bool hides_its_step(const std::string& name) {
  static const Pattern pattern(R"((^|/)([^/\d]*(-v\d+)?|[^/]*\d\.\d[^/]*)\.ckpt$)");
  return pattern.is_in(name) && !contains(file_name_of(name), "step");
}

}  // namespace

std::optional<Announcement> FolderWatch::candidate_at(const std::string& name) const {
  const auto inner =
      hides_its_step(name) ? lightning_step_of(os::disk(), join_path(folder_, name)) : std::nullopt;
  if (inner) return Announcement{name, *inner, true, true, true};
  // The number of Lightning's folder, as in version_0, is no step.
  static const Pattern version(R"(version_\d+/)");
  const auto step = step_in_name(version.removed_from(name));
  return step ? std::optional(Announcement{name, *step, true, true}) : std::nullopt;
}

bool FolderWatch::has_marker(const std::string& name) const {
  const std::string marker = join_path(join_path(folder_, name), rules_.complete_when);
  if (!marker.ends_with(".json")) return os::disk().size(marker).has_value();
  return json::Document().parse(os::disk().read_all(marker).value_or("")) != nullptr;
}

// With several ranks, the one that writes the marker does not wait for the others.
bool FolderWatch::has_settled(const std::string& name, Instant now) {
  constexpr Duration kQuietTime = std::chrono::seconds(1);
  Hasher hasher;
  os::disk().walk(join_path(folder_, name), [&](const std::string& path, const os::FileInfo& info) {
    hasher.add(path).add(info.size);
  });
  Listing& listing = listings_[name];
  if (listing.hash != hasher.digest()) listing = {hasher.digest(), now};
  return now - listing.since >= kQuietTime;
}

// A trial that was killed may have left the marker beside another rank's unfinished or missing file.
bool FolderWatch::has_every_ranks_files(const std::string& name) const {
  const std::string path = join_path(folder_, name);
  bool is_whole = true;
  os::disk().walk(path, [&](const std::string& file, const os::FileInfo& info) {
    const bool is_empty_state = info.size == 0 && file.ends_with(".pth");
    is_whole = is_whole && !is_empty_state && archive_state(os::disk(), file) != ArchiveState::unfinished;
  });
  // The Trainer numbers these files only if there are several ranks.
  const size_t states = os::matching_paths(path, "rng_state_*.pth").size();
  return is_whole && (states == 0 || states >= std::max(2U, world_size_));
}

bool FolderWatch::is_whole(const Announcement& one, bool has_successor, Phase phase, Instant now) {
  const std::string path = join_path(folder_, one.path);
  if (rules_.complete_when.empty()) {
    const ArchiveState archive = archive_state(os::disk(), path);
    if (archive != ArchiveState::not_an_archive) return archive == ArchiveState::whole;
    return has_successor || phase == Phase::succeeded || replacements_.contains(one.path);
  }
  if (!has_marker(one.path)) return false;
  // A Trainer in one process writes rng_state.pth, with no number, before its marker.
  const bool is_one_process =
      rules_.complete_when.ends_with(".json") && os::disk().size(join_path(path, "rng_state.pth"));
  if (phase == Phase::succeeded || is_one_process) return true;
  return (phase != Phase::running || has_successor || has_settled(one.path, now)) &&
         has_every_ranks_files(one.path);
}

void FolderWatch::poll(Phase phase, Instant now, std::vector<Announcement>& found) {
  if (rules_.watch.empty()) return;
  std::vector<Announcement> fresh;
  std::map<std::string, int64_t> present;
  for (const std::string& name : os::matching_paths_at_any_depth(folder_, rules_.watch)) {
    const auto one = announced_.contains(name) ? std::nullopt : candidate_at(name);
    if (!one || (one->needs_copy && one->step <= announced_step_)) continue;
    fresh.push_back(*one);
    present[name] = one->step;
  }
  std::ranges::stable_sort(fresh, {},
                           [](const Announcement& one) { return std::pair(one.step, one.needs_copy); });
  // A script that keeps only one checkpoint deletes the old one once the new one is whole. Onward itself
  // deletes only those that are older than the last that it has announced.
  for (const auto& [name, step] : std::exchange(seen_, present)) {
    if (os::disk().inspect(join_path(folder_, name))) {
      if (step == announced_step_) seen_[name] = step;
      continue;
    }
    const auto next = std::ranges::upper_bound(fresh, step, {}, &Announcement::step);
    if (next != fresh.end()) replacements_.insert(next->path);
  }
  for (const Announcement& one : fresh) {
    if ((one.needs_copy && one.step <= announced_step_) ||
        !is_whole(one, one.step < fresh.back().step, phase, now)) {
      continue;
    }
    if (!one.needs_copy) announced_.insert(one.path);
    announced_step_ = one.step;
    listings_.erase(one.path);
    found.push_back(one);
  }
}

std::string FolderWatch::describe_misses(bool has_succeeded) const {
  const Strings names = rules_.watch.empty() || announced_step_ >= 0
                            ? Strings()
                            : os::matching_paths_at_any_depth(folder_, rules_.watch);
  if (names.empty()) {
    const Strings others =
        has_succeeded && !rules_.watch.empty() && announced_step_ < 0 ? os::disk().list(folder_) : Strings();
    return others.empty()
               ? ""
               : fmt::format("'watch' matches nothing in its checkpoint folder, which has {}", others.back());
  }
  return fmt::format("'watch' found no whole checkpoint: {} {}", names.back(),
                     !candidate_at(names.back()) ? "has no step in its name"
                     : rules_.complete_when.empty()
                         ? "has no later one after it, and there is no 'complete_when'"
                     : has_marker(names.back()) ? "lacks some rank's files"
                                                : "has no whole " + rules_.complete_when);
}

std::string preserve_checkpoint(const std::string& folder, const std::string& name, int64_t step) {
  // The folder is hidden, so that `watch` does not find the copy.
  std::string copy = fmt::format(".copies/step={}.ckpt", step);
  const auto modified = [&] {
    return os::disk().inspect(join_path(folder, name)).value_or(os::FileInfo()).modified;
  };
  const Timestamp before = modified();
  const std::string path = join_path(folder, copy);
  os::disk().make_folders(parent_of(path));
  os::copy_file(join_path(folder, name), path);
  if (modified() == before && archive_state(os::disk(), path) == ArchiveState::whole &&
      lightning_step_of(os::disk(), path) == step) {
    return copy;
  }
  os::disk().remove(path);
  throw bad_input("it was overwritten before it could be copied");
}

}  // namespace onward
