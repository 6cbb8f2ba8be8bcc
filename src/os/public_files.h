#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/fd.h"

// Files that every user may read, in a folder that every user may write, such as /dev/shm. Anybody may have
// put anything there, so nothing here follows a link, or waits for a pipe or a lock.
namespace onward::os {

// A regular file, as it was when it was opened.
struct PublicFile {
  uint32_t owner = 0;
  Timestamp modified{};
  bool is_complete = false;  // It is false while its owner is still creating it.
  bool is_locked = false;    // Whether a descriptor from create_locked_file is still open.
  std::string text;          // It is empty if the file is too large.
};

// Returns nothing unless the path is a regular file that this process may read.
std::optional<PublicFile> read_public_file(const std::string& path, size_t max_bytes);

// Creates an empty file, which is locked until every copy of the descriptor is closed, in whichever process.
// The lock is a write lock, so a user who may only read the file can neither take it nor imitate it. Throws
// if the file exists or cannot be made.
Fd create_locked_file(const std::string& path);

// Creates or replaces a file atomically, with no sync. Throws if that fails.
void write_public_file(const std::string& path, std::string_view text);

// Removes a file, and ignores a failure.
void remove_public_file(const std::string& path);

// If standard output is a regular file, returns a copy of its descriptor that new programs inherit.
Fd inheritable_copy_of_output();

// Returns the user's name, or the number if the user has none.
std::string user_name(uint32_t user);

}  // namespace onward::os
