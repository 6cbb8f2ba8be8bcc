#pragma once

#include "os/file_system.h"

// Looks into the zip files that torch.save writes, such as Lightning's checkpoints, without loading them.
namespace onward {

enum class ArchiveState : uint8_t { not_an_archive, unfinished, whole };

// A zip file's directory is written last, so a file that ends with one is whole.
ArchiveState archive_state(os::FileSystem& disk, const std::string& path);

// Returns the `global_step` of a Lightning checkpoint, or nothing if the file is not one.
std::optional<int64_t> lightning_step_of(os::FileSystem& disk, const std::string& path);

}  // namespace onward
