#pragma once

#include "model/checkpoint.h"
#include "os/file_system.h"
#include "store/layout.h"

// Syncs, checks and deletes the files of checkpoints. No function here follows a link out of an attempt's
// checkpoint folder.
namespace onward {

// Syncs the checkpoint at the path `announced`, which is absolute or relative to the attempt's checkpoint
// `folder`. Returns its path and its files, but not its step. Throws, with the reason, if it is missing,
// empty or outside `folder`.
Checkpoint seal_checkpoint(os::FileSystem& disk, const RunLayout& layout, const std::string& folder,
                           const std::string& announced);

// Returns how a checkpoint's files differ from when it was sealed, or an empty string if they do not. It
// compares only the size and the first and last 64 KiB of each.
std::string damage_to(os::FileSystem& disk, const RunLayout& layout, const Checkpoint& checkpoint);

// Says whether a file, given by its absolute path, is to stay although its folder is deleted.
using IsSpared = std::function<bool(const std::string&)>;

// Returns the total size of the files at `path`, which is relative to the run folder. Returns 0 unless `path`
// is an attempt's checkpoint folder, or is inside one.
uint64_t bytes_under(os::FileSystem& disk, const RunLayout& layout, const std::string& path,
                     const IsSpared& is_spared = {});
// Deletes the files that bytes_under() counts, and returns their size.
uint64_t delete_checkpoint(os::FileSystem& disk, const RunLayout& layout, const std::string& path,
                           const IsSpared& is_spared = {});

}  // namespace onward
