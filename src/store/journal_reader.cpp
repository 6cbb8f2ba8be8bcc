#include "store/journal_reader.h"

#include "base/path.h"
#include "base/version.h"
#include "store/records.h"

namespace onward {
namespace {

uint64_t count_at(const json::Node& record, std::string_view key) {
  const json::Node* field = record.find(key);
  return field ? parse_integer(field->text).value_or(0) : 0;
}

}  // namespace

std::optional<SegmentHeader> read_segment_header(os::FileSystem& files, const RunLayout& layout,
                                                 uint32_t life) {
  constexpr uint64_t kLongestHeader = 4 * kKiB;
  LineReader lines(files, layout.segment(life), 0, kLongestHeader);
  const auto line = lines.next();
  if (!line) return std::nullopt;
  json::Document document;
  // Before the checksum, which a newer format may compute in another way.
  if (const json::Node* loose = document.parse(*line); loose && count_at(*loose, "format") > kRunFormat) {
    const json::Node* writer = loose->find("version");
    throw cannot_go_on(
        "{} has run format {}, from Onward {}. This is Onward {}, which reads up to format {}: upgrade it.",
        os::short_path(layout.root()), count_at(*loose, "format"), writer ? writer->text : "?", version(),
        kRunFormat);
  }
  const json::Node* record = open_record(document, *line);
  const auto header = record ? decode<Header>(*record) : std::nullopt;
  return header ? std::optional(std::get<SegmentHeader>(*header)) : std::nullopt;
}

Error run_in_use(const RunLayout& layout, const ProcessId& owner) {
  const std::string run = shell_quote(os::short_path(layout.root()));
  return cannot_go_on(
      "{0} is in use by pid {1} on {2}. Look with 'onward status {0}', or end it with 'onward stop {0}'.",
      run, owner.pid, owner.host);
}

uint32_t last_life_among(const Strings& names, const RunLayout& layout) {
  uint32_t last = 0;
  for (const std::string& name : names) {
    const auto life = static_cast<uint32_t>(parse_integer(stem_of(name)).value_or(0));
    if (name == file_name_of(layout.segment(life))) last = std::max(last, life);
  }
  return last;
}

uint32_t first_life(os::FileSystem& files, const RunLayout& layout, uint32_t last) {
  uint32_t life = last;
  while (life > 1 && !read_segment_header(files, layout, life).value_or(SegmentHeader()).replaces_all) --life;
  return life;
}

void JournalReader::catch_up(const Sink& sink) {
  const uint32_t last = last_life_among(files_.list(layout_.journal_dir()), layout_);
  if (end_.life == 0) {
    end_.life = first_life(files_, layout_, last);
  } else if (last > end_.life) {
    read_segment_header(files_, layout_, last);
  }
  while (end_.life > 0) {
    if (!files_.size(layout_.segment(end_.life))) {
      throw cannot_go_on("the journal is damaged: {} is missing. {}",
                         os::short_path(layout_.segment(end_.life)), advice());
    }
    const auto next = end_.life < last ? read_segment_header(files_, layout_, end_.life + 1) : std::nullopt;
    read_segment(next ? std::optional(next->seals_at) : std::nullopt, sink);
    if (end_.life >= last) return;
    end_ = {end_.life + 1, 0, end_.sequence};
  }
}

void JournalReader::read_segment(std::optional<uint64_t> sealed_at, const Sink& sink) {
  for (bool suspected = false;; suspected = true) {
    const uint64_t start = end_.length;
    LineReader lines(files_, layout_.segment(end_.life), start, sealed_at.value_or(os::FileSystem::kAll));
    for (std::optional<std::string_view> line; (line = lines.next()) && accept(*line, sink);) {
      end_.length = lines.offset();
    }

    if (sealed_at && end_.length >= *sealed_at) return;
    const auto damaged_to = synced_beyond(end_.length);
    if (!damaged_to && !sealed_at) return;
    // The writer may have finished this line, and synced it, since we saw it torn. So look twice.
    if (suspected && end_.length == start) {
      throw damage(end_.length, damaged_to.value_or(sealed_at.value_or(0)), "they are unreadable or missing");
    }
  }
}

bool JournalReader::accept(std::string_view line, const Sink& sink) {
  if (end_.length == 0) {
    const auto header = read_segment_header(files_, layout_, end_.life);
    if (header) end_.owner = header->owner;
    return header.has_value();
  }
  const json::Node* record = open_record(document_, line);
  if (!record) return false;
  try {
    if (count_at(*record, "seq") != end_.sequence + 1) {
      throw cannot_go_on("record {} should be here.", end_.sequence + 1);
    }
    ++end_.sequence;
    if (const auto event = decode<Event>(*record)) {
      if (std::holds_alternative<RunEnded>(*event)) end_.owner.reset();
      sink(*event);
    }
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    throw damage(end_.length, end_.length + line.size() + 1, cause.substr(0, cause.size() - 1));
  }
  return true;
}

// If a later record says that the bytes at `offset` were synced, they are not a torn tail. Returns where
// whole records begin again.
std::optional<uint64_t> JournalReader::synced_beyond(uint64_t offset) {
  LineReader lines(files_, layout_.segment(end_.life), offset);
  std::optional<uint64_t> whole_again;
  while (const auto line = lines.next()) {
    const json::Node* record = open_record(document_, *line);
    if (!record) continue;
    if (!whole_again) whole_again = lines.offset() - line->size() - 1;
    if (count_at(*record, "synced") > offset) return whole_again;
  }
  return std::nullopt;
}

Error JournalReader::damage(uint64_t from, uint64_t to, std::string_view what) const {
  return cannot_go_on("the journal is damaged at bytes {} to {} of {}: {}. {}", from, to,
                      os::short_path(layout_.segment(end_.life)), what, advice());
}

std::string JournalReader::advice() const {
  return fmt::format("Nothing was changed. To save the rest: onward verify {} --repair",
                     shell_quote(os::short_path(layout_.root())));
}

}  // namespace onward
