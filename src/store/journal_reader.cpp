#include "store/journal_reader.h"

#include "base/path.h"
#include "base/version.h"
#include "os/parallel.h"
#include "store/copies.h"
#include "store/records.h"

namespace onward {
namespace {

constexpr uint64_t kMaxHeaderBytes = 32 * kKiB;

uint64_t count_at(const json::Node& record, std::string_view key) {
  const json::Node* field = record.find(key);
  return field ? parse_integer(field->text).value_or(0) : 0;
}

// The decoded records that start in one byte range of a segment.
struct Chunk {
  struct Entry {
    uint64_t length;
    uint64_t sequence;
    std::optional<Event> event;
  };

  uint64_t start = 0;
  std::vector<Entry> entries;

  // Reads up to `end`, or up to the first record that it cannot read.
  void read(LineReader lines, uint64_t end) {
    json::Document document;
    entries.clear();
    lines.next();
    start = lines.offset();
    try {
      for (std::optional<std::string_view> line; lines.offset() < end && (line = lines.next());) {
        const json::Node* record = open_record(document, *line);
        if (!record) return;
        entries.push_back({line->size() + 1, count_at(*record, "seq"), decode<Event>(*record)});
      }
    } catch (const Error&) {
      return;
    }
  }
};

}  // namespace

std::optional<SegmentHeader> read_segment_header(os::FileSystem& files, const RunLayout& layout,
                                                 uint32_t epoch) {
  LineReader lines(files, layout.segment(epoch), 0, kMaxHeaderBytes);
  const auto line = lines.next();
  if (!line) return std::nullopt;
  json::Document document;
  // The format is checked before the checksum, which a newer format may compute in another way.
  if (const json::Node* loose = document.parse(*line); loose && count_at(*loose, "format") > kRunFormat) {
    const json::Node* writer = loose->find("version");
    throw cannot_go_on(
        "{} has run format {}, from Onward {}. This is Onward {}, which reads up to format {}: upgrade it.",
        layout.name(), count_at(*loose, "format"), writer ? writer->text : "?", version(), kRunFormat);
  }
  const json::Node* record = open_record(document, *line);
  const auto header = record ? decode<Header>(*record) : std::nullopt;
  return header ? std::optional(std::get<SegmentHeader>(*header)) : std::nullopt;
}

Error run_in_use(const RunLayout& layout, const ProcessId& owner) {
  const std::string run = layout.as_argument();
  return cannot_go_on(
      "{0} is in use by pid {1} on {2}. Look with 'onward status {0}', or end it with 'onward stop {0}'.",
      run, owner.pid, owner.host);
}

uint32_t last_epoch_among(const Strings& names, const RunLayout& layout) {
  uint32_t last = 0;
  for (const std::string& name : names) {
    const auto epoch = static_cast<uint32_t>(parse_integer(stem_of(name)).value_or(0));
    if (name == file_name_of(layout.segment(epoch))) last = std::max(last, epoch);
  }
  return last;
}

uint32_t first_epoch(os::FileSystem& files, const RunLayout& layout, uint32_t last) {
  uint32_t epoch = last;
  while (epoch > 1 && !read_segment_header(files, layout, epoch).value_or(SegmentHeader()).replaces_all) {
    --epoch;
  }
  return epoch;
}

void JournalReader::catch_up(const Sink& sink) {
  const uint32_t last = last_epoch_among(files_.list(layout_.journal_dir()), layout_);
  if (end_.epoch == 0) {
    end_.epoch = first_epoch(files_, layout_, last);
  } else if (last > end_.epoch) {
    read_segment_header(files_, layout_, last);
  }
  while (end_.epoch > 0) {
    if (!files_.size(layout_.segment(end_.epoch))) {
      throw cannot_go_on("the journal is damaged: {} is missing. {}",
                         os::short_path(layout_.segment(end_.epoch)), advice_on_damage(layout_));
    }
    const auto next = end_.epoch < last ? read_segment_header(files_, layout_, end_.epoch + 1) : std::nullopt;
    read_segment(next ? std::optional(next->seals_at) : std::nullopt, sink);
    if (end_.epoch >= last) return;
    end_ = {{end_.epoch + 1, 0, end_.sequence}};
  }
}

template <class Decode>
void JournalReader::apply(uint64_t sequence, uint64_t length, Decode decode_event, const Sink& sink) {
  try {
    if (sequence != end_.sequence + 1) throw cannot_go_on("record {} should be here.", end_.sequence + 1);
    ++end_.sequence;
    if (const auto& event = decode_event()) {
      if (std::holds_alternative<RunEnded>(*event)) end_.owner.reset();
      sink(*event);
    }
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    throw damage(end_.length, end_.length + length, cause.substr(0, cause.size() - 1));
  }
}

// Decodes chunks on several threads, while one thread applies the chunks that were decoded before. It leaves
// the last chunk, and anything unreadable, to the line-by-line reading that follows.
void JournalReader::read_in_bulk(uint64_t limit, const Sink& sink) {
  constexpr uint64_t kChunkBytes = 512 * kKiB;
  constexpr size_t kChunksAtOnce = 7;
  const std::string path = layout_.segment(end_.epoch);
  limit = std::min(limit, files_.size(path).value_or(0));
  std::vector<Chunk> decoded;
  std::vector<Chunk> next;
  bool is_contiguous = true;
  for (uint64_t from = end_.length; is_contiguous && (from + kChunkBytes < limit || !decoded.empty());
       decoded.swap(next)) {
    next.resize(std::min<uint64_t>(kChunksAtOnce, (limit - from) / kChunkBytes));
    os::in_parallel(1 + next.size(), [&](size_t task) {
      if (task > 0) {
        const uint64_t start = from + (task - 1) * kChunkBytes;
        return next[task - 1].read({files_, path, start - 1, limit}, start + kChunkBytes);
      }
      for (const Chunk& chunk : decoded) {
        is_contiguous = is_contiguous && chunk.start == end_.length;
        for (size_t i = 0; is_contiguous && i < chunk.entries.size(); ++i) {
          const Chunk::Entry& entry = chunk.entries[i];
          apply(
              entry.sequence, entry.length, [&]() -> const auto& { return entry.event; }, sink);
          end_.length += entry.length;
        }
      }
    });
    from += next.size() * kChunkBytes;
  }
}

void JournalReader::read_segment(std::optional<uint64_t> sealed_at, const Sink& sink) {
  if (end_.length == 0) {
    LineReader first(files_, layout_.segment(end_.epoch), 0,
                     std::min(sealed_at.value_or(kMaxHeaderBytes), kMaxHeaderBytes));
    if (const auto line = first.next(); line && accept(*line, sink)) end_.length = first.offset();
    // A header is synced before its segment gets its name, so no crash leaves other bytes in its place.
    const std::string start =
        end_.length > 0 ? "" : files_.read(layout_.segment(end_.epoch), 0, kMaxHeaderBytes).value_or("");
    if (start.find_first_of(std::string_view("\n\0", 2)) != std::string::npos) {
      throw damage(0, std::min(start.find('\n'), start.size() - 1) + 1, "the header is unreadable");
    }
  }
  if (end_.length > 0) read_in_bulk(sealed_at.value_or(os::FileSystem::kAll), sink);
  for (bool is_second_look = false;; is_second_look = true) {
    const uint64_t start = end_.length;
    LineReader lines(files_, layout_.segment(end_.epoch), start, sealed_at.value_or(os::FileSystem::kAll));
    for (std::optional<std::string_view> line; (line = lines.next()) && accept(*line, sink);) {
      end_.length = lines.offset();
    }

    if (sealed_at && end_.length >= *sealed_at) return;
    const auto damaged_to = synced_beyond(end_.length);
    if (!damaged_to && !sealed_at) return;
    // The writer may have finished and synced this line since it looked torn, so it is read a second time.
    if (is_second_look && end_.length == start) {
      throw damage(end_.length, damaged_to.value_or(sealed_at.value_or(0)), "they are unreadable or missing");
    }
  }
}

void JournalReader::skip_to(const JournalPosition& position) {
  end_ = {position};
  read_header();
}

bool JournalReader::read_header() {
  const auto header = read_segment_header(files_, layout_, end_.epoch);
  if (header && !is_copy_of(files_, layout_, header->folder)) end_.owner = header->owner;
  return header.has_value();
}

bool JournalReader::accept(std::string_view line, const Sink& sink) {
  if (end_.length == 0) return read_header();
  const json::Node* record = open_record(document_, line);
  if (record) {
    apply(
        count_at(*record, "seq"), line.size() + 1, [&] { return decode<Event>(*record); }, sink);
  }
  return record != nullptr;
}

// If a later record says that the bytes at `offset` were synced, they are not a torn tail. Returns where
// whole records begin again.
std::optional<uint64_t> JournalReader::synced_beyond(uint64_t offset) {
  LineReader lines(files_, layout_.segment(end_.epoch), offset);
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
                      os::short_path(layout_.segment(end_.epoch)), what, advice_on_damage(layout_));
}

std::string advice_on_damage(const RunLayout& layout) {
  return fmt::format("Nothing was changed. To save the rest: onward verify {} --repair",
                     layout.as_argument());
}

}  // namespace onward
