#include "worker/folder_watch.h"

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "base/path.h"
#include "base/pattern.h"

namespace onward {
namespace {

// Returns the number after "step" in a checkpoint's name, or else the name's last integer. The digits of an
// extension such as .h5 do not count.
std::optional<int64_t> step_in_name(std::string_view name) {
  static const Pattern labelled(R"(step[=_-]?(\d+))");
  static const Pattern extension(R"(\.[a-z]+\d+$)");
  static const Pattern integer(R"(\d+)");
  std::optional<int64_t> step;
  const auto take = [&](std::string_view digits) { step = parse_integer(digits); };
  labelled.for_each_capture(name, take);
  if (!step) integer.for_each_capture(extension.removed_from(name), take);
  return step;
}

}  // namespace

bool FolderWatch::is_marked_complete(const std::string& name, Phase phase) {
  const std::string marker = join_path(join_path(folder_, name), rules_.complete_when);
  const auto size = os::disk().size(marker);
  if (!size) return false;
  // The marker may itself be half written. JSON must parse, and any other file must have stopped growing.
  if (marker.ends_with(".json")) {
    return json::Document().parse(os::disk().read_all(marker).value_or("")) != nullptr;
  }
  const auto [earlier, is_new] = marker_sizes_.emplace(name, *size);
  return phase != Phase::running || (!is_new && std::exchange(earlier->second, *size) == *size);
}

void FolderWatch::poll(Phase phase, std::vector<Announcement>& found) {
  if (rules_.watch.empty()) return;
  std::vector<Announcement> fresh;
  for (const std::string& name : os::matching_paths(folder_, rules_.watch)) {
    const auto step = announced_.contains(name) ? std::nullopt : step_in_name(name);
    if (step) fresh.push_back({name, *step});
  }
  std::ranges::stable_sort(fresh, {}, &Announcement::step);
  for (const Announcement& one : fresh) {
    // With no marker, a checkpoint is complete once the script has begun the next one, or has succeeded.
    const bool is_whole = rules_.complete_when.empty()
                              ? one.step < fresh.back().step || phase == Phase::succeeded
                              : is_marked_complete(one.path, phase);
    if (!is_whole) continue;
    announced_.insert(one.path);
    found.push_back(one);
  }
}

std::string FolderWatch::describe_misses() const {
  const Strings names =
      rules_.watch.empty() || !announced_.empty() ? Strings() : os::matching_paths(folder_, rules_.watch);
  if (names.empty()) return "";
  return fmt::format("'watch' found no whole checkpoint: {} {}", names.back(),
                     !step_in_name(names.back()) ? "has no step in its name"
                     : rules_.complete_when.empty()
                         ? "has no later one after it, and there is no 'complete_when'"
                         : "has no whole " + rules_.complete_when);
}

}  // namespace onward
