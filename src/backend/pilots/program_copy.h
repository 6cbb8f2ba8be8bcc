#pragma once

#include <functional>
#include <string>

#include "os/file_system.h"

// Pilots run a copy of this binary from the run folder, so that a cluster's nodes need no installation.
namespace onward {

// Returns the path that the copy has in `folder`. It differs for each build.
std::string program_copy_path(const std::string& folder);
// Writes the copy, unless it is there. Its folder must exist.
void install_program_copy(const std::string& path);
// Removes all copies from `folder`. The caller must know that no job still needs them.
void remove_program_copies(os::FileSystem& files, const std::string& folder);

// Writes an executable file in one step, unless it exists.
void write_executable_once(const std::string& path, const std::function<std::string()>& content);

}  // namespace onward
