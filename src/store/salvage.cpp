#include "store/salvage.h"

#include "base/path.h"
#include "store/copies.h"
#include "store/journal_writer.h"
#include "store/records.h"

namespace onward {
namespace {

// Reads a journal's segments line by line, and continues past damage.
class SalvageReader {
 public:
  SalvageReader(os::FileSystem& files, const RunLayout& layout) : files_(files), layout_(layout) {}

  SalvagedJournal read() {
    const uint32_t last = found_.last_epoch =
        std::max(last_epoch_in_heartbeat(files_, layout_),
                 last_epoch_among(files_.list(layout_.journal_dir()), layout_));
    for (uint32_t epoch = first_epoch(files_, layout_, last); epoch > 0 && epoch <= last; ++epoch) {
      const auto next = read_segment_header(files_, layout_, epoch + 1);
      const auto header = read_segment_header(files_, layout_, epoch);
      found_.owner = header ? header->owner : ProcessId{"an unknown host"};
      if (header && is_copy_of(files_, layout_, header->folder)) found_.owner.reset();
      const size_t earlier_gaps = found_.gaps.size();
      read_segment(layout_.segment(epoch), next ? std::optional(next->seals_at) : std::nullopt);
      if (!header && found_.gaps.size() == earlier_gaps) {
        add_gap({layout_.segment(epoch), 0, files_.size(layout_.segment(epoch)).value_or(0)});
      }
    }
    return std::move(found_);
  }

 private:
  void read_segment(const std::string& path, std::optional<uint64_t> sealed_at) {
    uint64_t whole_to = 0;
    LineReader lines(files_, path, 0, sealed_at.value_or(os::FileSystem::kAll));
    while (const auto line = lines.next()) {
      // Damage can destroy line breaks too, so a bad line may end in an intact record.
      const size_t start =
          open_record(document_, *line) ? 0 : std::min(line->rfind(R"({"seq":)"), line->size());
      const json::Node* record = open_record(document_, line->substr(start));
      if (!record) continue;
      const json::Node* number = record->find("seq");
      const int64_t sequence = number ? parse_integer(number->text).value_or(0) : 0;
      const uint64_t from = lines.offset() - 1 - line->size() + start;
      if (from > whole_to || (number && sequence != sequence_ + 1 && !is_after_gap_)) {
        add_gap({path, whole_to, from});
      }
      whole_to = lines.offset();
      if (!number || sequence <= sequence_) continue;
      sequence_ = sequence;
      is_after_gap_ = false;
      try {
        take(*record);
      } catch (const Error&) {
        add_gap({path, from, whole_to});
      }
    }
    if (whole_to < sealed_at.value_or(0)) add_gap({path, whole_to, *sealed_at});
  }

  void take(const json::Node& record) {
    auto event = decode<Event>(record);
    if (event && std::holds_alternative<RunEnded>(*event)) found_.owner.reset();
    if (event) found_.events.push_back(std::move(*event));
  }

  void add_gap(JournalGap gap) {
    found_.gaps.push_back(std::move(gap));
    is_after_gap_ = true;
  }

  os::FileSystem& files_;
  const RunLayout& layout_;
  json::Document document_;
  SalvagedJournal found_;
  int64_t sequence_ = 0;
  bool is_after_gap_ = false;
};

}  // namespace

uint32_t last_epoch_in_heartbeat(os::FileSystem& files, const RunLayout& layout) {
  const std::string heartbeat = files.read_all(layout.heartbeat()).value_or("");
  return static_cast<uint32_t>(parse_integer(heartbeat.substr(0, heartbeat.find(' '))).value_or(0));
}

void check_last_segment(const RunFolder& run, uint32_t heartbeat_epoch) {
  if (heartbeat_epoch <= run.journal_end().epoch) return;
  throw cannot_go_on("the journal is damaged: {} is missing. {}",
                     os::short_path(run.layout().segment(heartbeat_epoch)), advice_on_damage(run.layout()));
}

SalvagedJournal salvage_journal(os::FileSystem& files, const RunLayout& layout) {
  return SalvageReader(files, layout).read();
}

std::string replace_journal(os::FileSystem& files, const RunLayout& layout, uint32_t last_epoch,
                            std::span<const Event> events, const ProcessId& owner) {
  JournalWriter::replace_all(files, layout, last_epoch + 1, events, owner);
  std::string kept = fmt::format("{}/before-repair-{}", layout.journal_dir(), last_epoch + 1);
  files.make_folders(kept);
  for (uint32_t epoch = 1; epoch <= last_epoch; ++epoch) {
    const std::string segment = layout.segment(epoch);
    if (files.size(segment)) files.publish(segment, join_path(kept, file_name_of(segment)));
  }
  files.sync(kept);
  files.sync(layout.journal_dir());
  return kept;
}

}  // namespace onward
