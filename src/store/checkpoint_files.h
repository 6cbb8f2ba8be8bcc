#pragma once

#include "model/checkpoint.h"
#include "os/file_system.h"
#include "store/layout.h"

// A checkpoint's files. Nothing here follows a link out of an attempt's checkpoint folder.
namespace onward {

// Syncs and lists what a trial has announced, absolute or from `folder`. Throws, saying why, if it is no
// checkpoint.
Checkpoint seal_checkpoint(os::FileSystem& disk, const RunLayout& layout, const std::string& folder,
                           const std::string& announced);

// What has become of it since. Empty if it is as it was listed.
std::string damage_to(os::FileSystem& disk, const RunLayout& layout, const Checkpoint& checkpoint);

// Both take a path from the run folder, a checkpoint folder or something in one, and give the bytes that are
// in it.
uint64_t bytes_under(os::FileSystem& disk, const RunLayout& layout, const std::string& path);
uint64_t delete_checkpoint(os::FileSystem& disk, const RunLayout& layout, const std::string& path);

}  // namespace onward
