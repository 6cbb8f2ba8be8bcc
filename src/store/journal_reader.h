#pragma once

#include <functional>
#include <optional>

#include "base/error.h"
#include "os/file_system.h"
#include "store/codec.h"
#include "store/layout.h"

namespace onward {

// Where a journal's last segment ends, and whose it is.
struct JournalEnd {
  uint32_t epoch = 0;  // 0: there is no journal
  uint64_t length = 0;
  uint64_t sequence = 0;
  std::optional<ProcessId> owner;  // absent once it has said that it is done, and in a copy of its folder
};

// Nothing if it is torn. Throws if its format is newer than ours.
std::optional<SegmentHeader> read_segment_header(os::FileSystem& files, const RunLayout& layout,
                                                 uint32_t epoch);

// Of the `names` in the journal's folder. 0 if none is a segment.
uint32_t last_epoch_among(const Strings& names, const RunLayout& layout);
// Where a replay begins: at 1, or at the last repair.
uint32_t first_epoch(os::FileSystem& files, const RunLayout& layout, uint32_t last);

Error run_in_use(const RunLayout& layout, const ProcessId& owner);
std::string advice_on_damage(const RunLayout& layout);

// Replays a journal, and then whatever has been added since. It takes no lock and repairs nothing.
// A torn tail is left unread; damage, or a newer format, throws.
class JournalReader {
 public:
  using Sink = std::function<void(const Event&)>;

  JournalReader(os::FileSystem& files, RunLayout layout) : files_(files), layout_(std::move(layout)) {}

  void catch_up(const Sink& sink);
  const JournalEnd& end() const { return end_; }

 private:
  void read_in_bulk(uint64_t limit, const Sink& sink);
  template <class Decode>
  void apply(uint64_t sequence, uint64_t length, Decode decode_it, const Sink& sink);
  void read_segment(std::optional<uint64_t> sealed_at, const Sink& sink);
  bool accept(std::string_view line, const Sink& sink);
  std::optional<uint64_t> synced_beyond(uint64_t offset);
  Error damage(uint64_t from, uint64_t to, std::string_view what) const;

  os::FileSystem& files_;
  RunLayout layout_;
  JournalEnd end_;
  json::Document document_;
};

}  // namespace onward
