#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/units.h"

namespace onward::os {

// A file that is open for appending. FileSystem::open makes one. One thread may use it at a time.
class AppendFile {
 public:
  virtual ~AppendFile() = default;
  virtual void append(std::string_view bytes) = 0;
  // Makes all that was appended durable.
  virtual void sync() = 0;
  // Cuts the file to `length`, and ignores a failure.
  virtual void truncate(uint64_t length) = 0;
};

// The metadata of one entry in a folder.
struct FileInfo {
  enum class Kind { file, folder, link, other };

  Kind kind = Kind::file;
  uint64_t size = 0;
  Timestamp modified{};
  uint64_t inode = 0;
};

// The interface through which Onward uses the disk, so that tests can put a simulated one in its place. A
// missing file gives an empty result, and any other failure throws. No write is durable until the file is
// synced, and no new name is until its folder is. Any thread may call the real one, disk().
class FileSystem {
 public:
  static constexpr size_t kAll = std::numeric_limits<size_t>::max();

  virtual ~FileSystem() = default;

  // Returns up to `most` bytes from `offset`. It opens the file anew each time, which is what makes NFS show
  // another host's writes.
  virtual std::optional<std::string> read(const std::string& path, uint64_t offset, size_t most) = 0;
  virtual std::optional<uint64_t> size(const std::string& path) = 0;
  virtual bool is_folder(const std::string& path) = 0;
  // Returns the metadata of the path. For a symbolic link, it describes the link and not its target.
  virtual std::optional<FileInfo> inspect(const std::string& path) = 0;
  // Returns the absolute path, with every symbolic link followed.
  virtual std::string resolve(const std::string& path) = 0;
  // Returns the names in a folder, sorted.
  virtual Strings list(const std::string& folder) = 0;

  // Opens a file for appending, and creates it if need be.
  virtual std::unique_ptr<AppendFile> open(const std::string& path) = 0;
  // Replaces the contents in place, which is not atomic. It creates the file if need be.
  virtual void overwrite(const std::string& path, std::string_view bytes) = 0;
  virtual void make_folders(const std::string& path) = 0;
  // Renames `draft` to `path` atomically, unless `path` exists: then it removes `draft` and returns false.
  virtual bool publish(const std::string& draft, const std::string& path) = 0;
  // Removes a file, a link or an empty folder.
  virtual void remove(const std::string& path) = 0;
  virtual void sync(const std::string& file_or_folder) = 0;

  std::optional<std::string> read_all(const std::string& path) { return read(path, 0, kAll); }
  // Visits the path and all that is below it, following no links. Each folder comes after its contents.
  void walk(const std::string& path, const std::function<void(const std::string&, const FileInfo&)>& visit);
};

// Returns the real file system.
FileSystem& disk();

// Makes NFS look each name of an absolute path up again. Until then, a client may follow the path to a folder
// that another host has moved away.
void refresh_path(const std::string& path);

void make_executable(const std::string& path);

// Returns the absolute path, with links resolved as far as the path exists.
std::string absolute_path(const std::string& path);
// Returns the path for a message: relative to the working folder if it lies under that, and else unchanged.
std::string short_path(const std::string& path);
// Returns the paths that a shell pattern matches under `folder`, relative to it and sorted.
Strings matching_paths(const std::string& folder, const std::string& pattern);
// Does the same, but a part ** of the pattern stands for any number of folders that are neither hidden nor
// links.
Strings matching_paths_at_any_depth(const std::string& folder, const std::string& pattern);

// Copies a file with its permissions and its time, and replaces any at `to`. The folder of `to` must exist.
void copy_file(const std::string& from, const std::string& to);
void make_link(const std::string& target, const std::string& path);

}  // namespace onward::os
