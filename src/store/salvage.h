#pragma once

#include "store/run_folder.h"

// Recovers the readable records of a damaged journal, for `onward verify`.
namespace onward {

// A range of bytes in a segment that is unreadable or missing.
struct JournalGap {
  std::string segment;  // the segment's path
  uint64_t from = 0;
  uint64_t to = 0;  // equal to `from` where whole records, or the whole segment, are missing
};

// What could be read of a damaged journal. Its events may depend on others that were lost.
struct SalvagedJournal {
  std::vector<Event> events;
  std::vector<JournalGap> gaps;
  uint32_t last_epoch = 0;
  std::optional<ProcessId> owner;  // the last coordinator, unless it recorded RunEnded
};

// Returns the epoch in the heartbeat file, or 0. It is the only trace of a last segment that was deleted.
uint32_t last_epoch_in_heartbeat(os::FileSystem& files, const RunLayout& layout);

// Throws if `heartbeat_epoch` is later than the last segment of `run`. Read the heartbeat before the journal,
// or a coordinator that starts in between would look like damage.
void check_last_segment(const RunFolder& run, uint32_t heartbeat_epoch);

// Returns every intact record that no seal has voided, and the gaps between them.
SalvagedJournal salvage_journal(os::FileSystem& files, const RunLayout& layout);

// Atomically makes `events` the whole journal. It then moves the old segments to a folder, and returns that
// folder's path.
std::string replace_journal(os::FileSystem& files, const RunLayout& layout, uint32_t last_epoch,
                            std::span<const Event> events, const ProcessId& owner);

}  // namespace onward
