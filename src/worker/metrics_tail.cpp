#include "worker/metrics_tail.h"

#include <algorithm>

#include "base/number.h"
#include "formats/divergence.h"
#include "formats/lines.h"
#include "formats/samples.h"
#include "spec/spec.h"

namespace onward {
namespace {

std::optional<int64_t> step_in(const json::Node& line) {
  const json::Node* step = line.find("step");
  const auto number = step ? parse_number(step->text) : std::nullopt;
  return number && *number >= 0 && *number <= kMaxSteps ? std::optional(static_cast<int64_t>(*number))
                                                        : std::nullopt;
}

Fields numbers_of(const Samples& samples) {
  Fields numbers;
  for (const Series& series : samples.all()) {
    if (!series.points.empty()) numbers.push_back({series.name, Value::number(series.points.back().value)});
  }
  return numbers;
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
          (is_over && is_last) || (wanted > kMaxReadLineBytes && !is_last && !contains(block, "\n"))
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
    widest_gap_ = std::max(widest_gap_, *step - std::max(highest_step_, start_step_));
    highest_step_ = std::max(highest_step_, *step);
  }
  if (step && !score_.empty()) {
    Samples line_alone;
    line_alone.add_line(*object);
    const Series* series = line_alone.find(score_);
    if (series && !series->points.empty() && (is_rank_zero || !scores_.contains(*step))) {
      const double score = series->points.back().value;
      scores_[*step] = score == 0 && hidden_divergence(numbers_of(line_alone)) ? NAN : score;
    }
  }
  const json::Node* path = object->find("checkpoint");
  if (!path || path->kind != json::Kind::string || (rank_zero_announces_ && !is_rank_zero)) return;
  rank_zero_announces_ = is_rank_zero;
  announced_step_ = step.value_or(first_step_ ? highest_step_ : announced_step_ + 1);
  found.push_back({std::string(path->text), announced_step_, step || first_step_});
}

}  // namespace onward
