#pragma once

#include <functional>
#include <optional>

#include "base/error.h"
#include "os/file_system.h"
#include "store/codec.h"
#include "store/layout.h"

namespace onward {

// A place between two records of a journal.
struct JournalPosition {
  uint32_t epoch = 0;     // of its segment; 0 if there is no journal
  uint64_t length = 0;    // of the records before it in that segment, in bytes
  uint64_t sequence = 0;  // the number of the record before it
};

// How far a journal has been read, and who owns the run at that point.
struct JournalEnd : JournalPosition {
  std::optional<ProcessId> owner;  // absent after RunEnded, and in a copy of the run folder
};

// Returns the header of one segment, or nothing if it is missing or torn. Throws if its format is newer than
// this version can read.
std::optional<SegmentHeader> read_segment_header(os::FileSystem& files, const RunLayout& layout,
                                                 uint32_t epoch);

// Returns the highest epoch among the `names` in the journal's folder, or 0 if none is a segment.
uint32_t last_epoch_among(const Strings& names, const RunLayout& layout);
// Returns the epoch at which a replay begins: that of the last repair, or else 1. Returns 0 if `last` is 0.
uint32_t first_epoch(os::FileSystem& files, const RunLayout& layout, uint32_t last);

// Returns the error for a run that another live process owns.
Error run_in_use(const RunLayout& layout, const ProcessId& owner);
// Returns the sentences that end each message about a damaged journal.
std::string advice_on_damage(const RunLayout& layout);

// Reads the events of a journal in order, even while a coordinator is appending to it. It takes no lock and
// changes no file. It is not thread-safe.
class JournalReader {
 public:
  using Sink = std::function<void(const Event&)>;

  JournalReader(os::FileSystem& files, RunLayout layout) : files_(files), layout_(std::move(layout)) {}

  // Passes the events that are new since the last call to `sink`, one at a time, though not always on the
  // calling thread. It leaves a torn tail unread, and throws on damage or a newer format.
  void catch_up(const Sink& sink);
  // Makes the first catch_up() start at `position`, which must not lie after a RunEnded.
  void skip_to(const JournalPosition& position);
  const JournalEnd& end() const { return end_; }

 private:
  void read_in_bulk(uint64_t limit, const Sink& sink);
  template <class Decode>
  void apply(uint64_t sequence, uint64_t length, Decode decode_event, const Sink& sink);
  void read_segment(std::optional<uint64_t> sealed_at, const Sink& sink);
  bool read_header();
  bool accept(std::string_view line, const Sink& sink);
  std::optional<uint64_t> synced_beyond(uint64_t offset);
  Error damage(uint64_t from, uint64_t to, std::string_view what) const;

  os::FileSystem& files_;
  RunLayout layout_;
  JournalEnd end_;
  json::Document document_;
};

}  // namespace onward
