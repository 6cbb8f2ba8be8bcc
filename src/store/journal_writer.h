#pragma once

#include <memory>
#include <span>

#include "store/journal_reader.h"

namespace onward {

// One coordinator's segment of the journal. To create it is to own the run.
class JournalWriter {
 public:
  // Seals the journal at `end`. Throws if another process got there first.
  JournalWriter(os::FileSystem& files, RunLayout layout, const JournalEnd& end, const ProcessId& owner);

  // Publishes a segment that holds `events`, and before which none is read.
  static void replace_all(os::FileSystem& files, const RunLayout& layout, uint32_t epoch,
                          std::span<const Event> events, const ProcessId& owner);

  uint32_t epoch() const { return epoch_; }
  // Tells this owner from every other, even from that of an earlier run in the same place.
  const std::string& token() const { return token_; }

  // After a failure of either, both throw for good: what reached the disk is unknown.
  void append(std::span<const Event> events);
  void sync();
  bool is_synced() const { return synced_ == length_; }

  // Throws if a later coordinator has sealed this segment, after which nothing written here counts, or if
  // the run folder's path no longer leads to it.
  void check_ownership() const;
  bool is_in_place() const;

 private:
  void create_folders() const;
  void check_unbroken() const;

  os::FileSystem& files_;
  RunLayout layout_;
  uint32_t epoch_;
  std::string token_;
  uint64_t inode_ = 0;  // the segment's
  uint64_t sequence_;
  uint64_t length_ = 0;
  uint64_t synced_ = 0;
  bool broken_ = false;
  std::unique_ptr<os::AppendFile> file_;
};

// Returns whether the journal shows that the worker named `worker` belongs to an earlier run at the same
// path: its name, wEPOCH-NUMBER-TOKEN, has another token than the owner of that epoch's segment.
bool is_worker_of_another_run(os::FileSystem& files, const RunLayout& layout, std::string_view worker);

}  // namespace onward
