#include "worker/file_followers.h"

#include "base/unicode.h"
#include "formats/json_objects.h"
#include "formats/lines.h"
#include "formats/matches.h"
#include "formats/readers.h"
#include "store/collected_files.h"

namespace onward {
namespace {

std::string_view first_line_of(std::string_view text) { return text.substr(0, text.find('\n') + 1); }

}  // namespace

StreamFollower::StreamFollower(std::string path, LogStream stream, const LaunchSpec& launch_spec)
    : path_(std::move(path)) {
  for (const MetricPattern& pattern : launch_spec.patterns) {
    if (pattern.stream == stream || pattern.stream == LogStream::both) {
      patterns_.emplace_back(pattern.metric, Pattern(pattern.expression));
    }
  }
  for (const Collector& collector : launch_spec.collect) {
    // The other formats are whole documents, which have no steps.
    const bool has_lines = collector.format == kJsonFormat || collector.format == kCsvFormat;
    if (collector.file.empty() && collector.stream == stream && has_lines) collectors_.push_back(collector);
  }
}

void StreamFollower::read_new(os::FileSystem& disk, bool is_over, bool only_latest, Samples& samples) {
  constexpr uint64_t kLatestBytes = 16 * kKiB;
  if (patterns_.empty() && collectors_.empty()) return;
  const uint64_t size = disk.size(path_).value_or(0);
  bool starts_in_a_line = only_latest && offset_ > 0 && offset_ + kLatestBytes < size;
  if (starts_in_a_line) offset_ = size - kLatestBytes;
  while (offset_ < size) {
    const uint64_t wanted = std::min(size - offset_, only_latest ? kLatestBytes : kMiB);
    const std::string block = disk.read(path_, offset_, wanted).value_or("");
    size_t whole = is_over && offset_ + wanted == size ? block.size() : block.find_last_of("\r\n") + 1;
    // A line that fills a whole block is passed over.
    if (whole == 0 && offset_ + wanted < size) whole = block.size();
    if (whole == 0) return;
    std::string_view lines = std::string_view(block).substr(0, whole);
    if (std::exchange(starts_in_a_line, false)) take_front(lines, lines.find_first_of("\r\n"));
    offset_ += whole;
    parse(as_plain_lines(lines), samples);
    if (only_latest) return;
  }
}

void StreamFollower::parse(std::string_view lines, Samples& samples) {
  if (header_.empty()) header_ = first_line_of(lines);
  const bool has_header = lines.starts_with(header_);
  for (const auto& [metric, pattern] : patterns_) add_matches(metric, pattern, lines, offset_, samples);
  for (const Collector& collector : collectors_) {
    Record record;
    if (collector.format == kCsvFormat) {
      collect_text((has_header ? "" : header_) + valid_utf8(lines), path_, collector, record);
    } else {
      for (const std::string_view line : split(lines, '\n')) {
        if (const json::Node* object = parser_.parse(line)) record.samples.add_line(*object);
      }
      if (!collector.step_key.empty()) record.samples.take_steps_from(collector.step_key);
    }
    samples.append(record.samples);
  }
}

// Lightning's CSV logger rewrites its file whenever a new column comes up.
bool FileFollower::has_only_grown(os::FileSystem& disk) const {
  return offset_ > 0 && disk.read(path_, 0, header_.size()) == header_ &&
         disk.read(path_, offset_ - last_bytes_.size(), last_bytes_.size()) == last_bytes_;
}

bool FileFollower::read_new(os::FileSystem& disk, bool is_over, Samples& samples) {
  constexpr size_t kComparedBytes = 64;
  const os::FileInfo info = disk.inspect(path_).value_or(os::FileInfo());
  const bool has_changed =
      std::exchange(seen_, {info.size, info.modified}) != std::pair(info.size, info.modified);
  if (!has_changed && !(is_over && offset_ > 0) && info.kind != os::FileInfo::Kind::link) return false;
  Record record;
  if (collector_.format == kTensorBoardFormat || (collector_.format.empty() && is_event_file(path_))) {
    events_.read_new(disk, record);
    samples.append(record.samples);
    return false;
  }

  if (!has_only_grown(disk)) offset_ = 0;
  const std::string bytes = disk.read(path_, offset_, kMaxResultsFileBytes).value_or("");
  if (offset_ == 0) {
    const bool is_json = holds_json(bytes);
    json::Document document;
    if (is_json && !document.parse(first_line_of(bytes))) {
      collect_text(decode_text_file(bytes, path_), path_, collector_, record);
      samples.append(record.samples);
      return true;
    }
    header_ = is_json ? "" : first_line_of(bytes);
  }
  const std::string lines = bytes.substr(0, is_over ? bytes.size() : bytes.rfind('\n') + 1);
  if (lines.empty()) return false;
  collect_text(decode_text_file(offset_ > 0 ? header_ + lines : lines, path_), path_, collector_, record);
  samples.append(record.samples);
  offset_ += lines.size();
  last_bytes_ = lines.substr(lines.size() - std::min(lines.size(), kComparedBytes));
  return false;
}

}  // namespace onward
