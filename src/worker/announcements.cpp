#include "worker/announcements.h"

#include <algorithm>

#include "base/number.h"
#include "base/path.h"
#include "base/pattern.h"
#include "formats/lines.h"
#include "formats/samples.h"
#include "spec/spec.h"

namespace onward {
namespace {

std::optional<int64_t> step_in(const json::Node& line) {
  const json::Node* step = line.find("step");
  const auto number = step ? parse_number(step->text) : std::nullopt;
  return number && *number >= 0 && *number <= kMostSteps ? std::optional(static_cast<int64_t>(*number))
                                                         : std::nullopt;
}

// Its last integer; but not that of an extension such as .h5, nor a score's after the step.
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

MetricsTail::MetricsTail(os::FileSystem& disk, const AttemptFiles& files, uint32_t ranks, int64_t start_step,
                         std::string score)
    : disk_(disk), score_(std::move(score)), start_step_(start_step), announced_step_(start_step) {
  for (uint32_t rank = 0; rank < ranks; ++rank) files_.push_back({files.rank(rank).metrics_file()});
}

void MetricsTail::read(bool is_over, std::vector<Announcement>& found) {
  for (File& file : files_) {
    const auto info = disk_.inspect(file.path);
    const uint64_t size = info && info->kind == os::FileInfo::Kind::file ? info->size : 0;
    for (uint64_t wanted = kMiB; file.offset < size;) {
      const std::string block = disk_.read(file.path, file.offset, wanted).value_or("");
      const bool is_last = block.size() < wanted;
      const size_t whole =
          (is_over && is_last) || (wanted > kLongestLineRead && !is_last && !contains(block, "\n"))
              ? block.size()
              : block.rfind('\n') + 1;
      for (const std::string_view line : split(std::string_view(block).substr(0, whole), '\n')) {
        read_line(line, &file == files_.data(), found);
      }
      file.offset += whole;
      if (is_last || (whole > 0 && !is_over)) break;
      wanted = whole == 0 ? 2 * wanted : kMiB;
    }
  }
}

void MetricsTail::read_line(std::string_view line, bool is_rank_zero, std::vector<Announcement>& found) {
  if (!contains(line, "\"step\"") && !contains(line, "\"checkpoint\"")) return;
  const json::Node* object = document_.parse(line);
  if (!object || object->kind != json::Kind::object) return;
  const auto step = step_in(*object);
  if (step) {
    // One step below the start says nothing: a script may log its first evaluation as step 0.
    has_started_over_ = has_started_over_ || (first_step_ && *step > *first_step_ &&
                                              *step <= start_step_ - (*first_step_ == 0 ? 1 : 0));
    if (!first_step_) first_step_ = step;
    highest_step_ = std::max(highest_step_, *step);
  }
  if (step && !score_.empty()) {
    Samples line_alone;
    line_alone.add_line(*object);
    const Series* series = line_alone.find(score_);
    if (series && !series->points.empty() && (is_rank_zero || !scores_.contains(*step))) {
      scores_[*step] = series->points.back().value;
    }
  }
  const json::Node* path = object->find("checkpoint");
  if (!path || path->kind != json::Kind::string || (rank_zero_announces_ && !is_rank_zero)) return;
  rank_zero_announces_ = is_rank_zero;
  announced_step_ = step.value_or(first_step_ ? highest_step_ : announced_step_ + 1);
  found.push_back({std::string(path->text), announced_step_, step || first_step_});
}

bool FolderWatch::is_marked_complete(const std::string& name, When when) {
  const std::string marker = join_path(join_path(folder_, name), rules_.complete_when);
  const auto size = os::disk().size(marker);
  if (!size) return false;
  // The marker may itself be half written. JSON shows that; anything else must have stopped growing.
  if (marker.ends_with(".json")) {
    return json::Document().parse(os::disk().read_all(marker).value_or("")) != nullptr;
  }
  const auto [earlier, is_new] = marker_sizes_.emplace(name, *size);
  return when != When::running || (!is_new && std::exchange(earlier->second, *size) == *size);
}

void FolderWatch::look(When when, std::vector<Announcement>& found) {
  if (rules_.watch.empty()) return;
  std::vector<Announcement> fresh;
  for (const std::string& name : os::matching_paths(folder_, rules_.watch)) {
    const auto step = announced_.contains(name) ? std::nullopt : step_in_name(name);
    if (step) fresh.push_back({name, *step});
  }
  std::ranges::stable_sort(fresh, {}, &Announcement::step);
  for (const Announcement& one : fresh) {
    // With no marker, a checkpoint is whole once the script has gone on to the next, or has ended well.
    const bool is_whole = rules_.complete_when.empty()
                              ? one.step < fresh.back().step || when == When::succeeded
                              : is_marked_complete(one.path, when);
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
