#include "worker/metrics_file_source.h"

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

// Returns the metric `name` of one line. A 0 that hides a divergence becomes NaN, so that it cannot win.
std::optional<double> score_in(const json::Node& line, const std::string& name) {
  Samples samples;
  samples.add_line(line);
  const Series* series = samples.find(name);
  if (!series || series->points.empty()) return std::nullopt;
  const double score = series->points.back().value;
  return score == 0 && hidden_divergence(numbers_of(samples)) ? NAN : score;
}

}  // namespace

MetricsFileSource::MetricsFileSource(os::FileSystem& disk, const AttemptFiles& files, uint32_t world_size,
                                     std::string score_name)
    : disk_(disk), score_name_(std::move(score_name)) {
  for (uint32_t rank = 0; rank < world_size; ++rank) {
    files_.push_back({files.rank(rank).metrics_file(), rank});
  }
}

void MetricsFileSource::read(bool is_over, const Sink& sink) {
  for (File& file : files_) {
    const auto info = disk_.inspect(file.path);
    const uint64_t size = info && info->kind == os::FileInfo::Kind::file ? info->size : 0;
    for (uint64_t wanted = kMiB; file.offset < size;) {
      const std::string block = disk_.read(file.path, file.offset, wanted).value_or("");
      const bool is_last = block.size() < wanted;
      // An unfinished line waits for the next call, unless no more can come or it is too long to be parsed.
      const size_t whole =
          (is_over && is_last) || (wanted > kMaxReadLineBytes && !is_last && !contains(block, "\n"))
              ? block.size()
              : block.rfind('\n') + 1;
      for (const std::string_view line : split(std::string_view(block).substr(0, whole), '\n')) {
        if (const auto sample = parse_line(line, file.rank)) sink(*sample);
      }
      file.offset += whole;
      if (is_last || (whole > 0 && !is_over)) break;
      wanted = whole == 0 ? 2 * wanted : kMiB;
    }
  }
}

std::optional<LiveSample> MetricsFileSource::parse_line(std::string_view line, uint32_t rank) {
  if (score_name_.empty() && !contains(line, "\"step\"") && !contains(line, "\"checkpoint\"")) {
    return std::nullopt;
  }
  const json::Node* object = document_.parse(line);
  if (!object || object->kind != json::Kind::object) return std::nullopt;
  LiveSample sample{rank, step_in(*object)};
  if (!score_name_.empty()) sample.score = score_in(*object, score_name_);
  if (const json::Node* path = object->find("checkpoint"); path && path->kind == json::Kind::string) {
    sample.checkpoint = path->text;
  }
  return sample;
}

}  // namespace onward
