#pragma once

#include "store/run_folder.h"

// Gets what can be had out of a damaged journal.
namespace onward {

struct JournalGap {
  std::string segment;
  uint64_t from = 0;
  uint64_t to = 0;  // the same as `from` where whole records, or the whole segment, are missing
};

struct SalvagedJournal {
  std::vector<Event> events;
  std::vector<JournalGap> gaps;
  uint32_t last_epoch = 0;
  std::optional<ProcessId> owner;
};

// By the heartbeat, which is the only sign of a last segment that is gone altogether.
uint32_t last_epoch_in_heartbeat(os::FileSystem& files, const RunLayout& layout);

// Throws if that is later than the last of `run`. `heard` must be from before the run was
// read.
void check_last_segment(const RunFolder& run, uint32_t heard);

// Every record that is whole, and that no seal has voided.
SalvagedJournal salvage_journal(os::FileSystem& files, const RunLayout& layout);

// Makes `events` the whole journal, at one stroke. The old segments go to a folder, which it returns.
std::string replace_journal(os::FileSystem& files, const RunLayout& layout, uint32_t last_epoch,
                            std::span<const Event> events, const ProcessId& owner);

}  // namespace onward
