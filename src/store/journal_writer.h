#pragma once

#include <memory>
#include <span>

#include "store/journal_reader.h"

namespace onward {

// Appends events to one coordinator's segment of the journal. Creating the segment is what takes ownership of
// the run, so there are no locks. It is not thread-safe.
class JournalWriter {
 public:
  // Creates the run folder if necessary, and a segment that seals the journal at `end`. The caller must have
  // checked that the last owner is gone. Throws if another process has created that segment first, or has
  // written beyond `end`.
  JournalWriter(os::FileSystem& files, RunLayout layout, const JournalEnd& end, const ProcessId& owner);

  // Writes the segment of a repair: it holds `events`, and readers ignore all segments before it.
  static void replace_all(os::FileSystem& files, const RunLayout& layout, uint32_t epoch,
                          std::span<const Event> events, const ProcessId& owner);

  uint32_t epoch() const { return epoch_; }
  // Returns the place after the last record.
  JournalPosition position() const { return {epoch_, length_, sequence_}; }
  // Returns a short hash of the owner's process. It tells this owner from any other, even from that of an
  // earlier run at the same path.
  const std::string& token() const { return token_; }

  // append() writes events, and sync() makes them durable. Once either has failed, both keep throwing,
  // because what reached the disk is unknown.
  void append(std::span<const Event> events);
  void sync();
  bool is_synced() const { return synced_ == length_; }

  // Throws if a later coordinator has sealed this segment, after which nothing written here counts. It also
  // throws if the run folder was moved or deleted.
  void check_ownership() const;
  // Returns whether the segment's path still leads to the file that this writer has open.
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
