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

class AppendFile {
 public:
  virtual ~AppendFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void sync() = 0;
  virtual void truncate(uint64_t length) = 0;  // as far as it can
};

struct FileInfo {
  enum class Kind { file, folder, link, other };

  Kind kind = Kind::file;
  uint64_t size = 0;
  Timestamp modified{};
  uint64_t inode = 0;
};

// The seam between Onward and the disk. A missing file is an answer, not an error; anything else throws.
// Nothing is durable until it is synced, and a new name is not until its folder is.
class FileSystem {
 public:
  static constexpr size_t kAll = std::numeric_limits<size_t>::max();

  virtual ~FileSystem() = default;

  // Opens the file anew each time, which is what makes NFS show another host's writes.
  virtual std::optional<std::string> read(const std::string& path, uint64_t offset, size_t most) = 0;
  virtual std::optional<uint64_t> size(const std::string& path) = 0;
  virtual bool is_folder(const std::string& path) = 0;
  virtual std::optional<FileInfo> inspect(const std::string& path) = 0;  // a link itself, not its target
  virtual std::string resolve(const std::string& path) = 0;              // absolute, and through every link
  virtual Strings list(const std::string& folder) = 0;                   // names, sorted

  virtual std::unique_ptr<AppendFile> open(const std::string& path) = 0;  // creates it if need be
  virtual void overwrite(const std::string& path, std::string_view bytes) = 0;
  virtual void make_folders(const std::string& path) = 0;
  // Renames `draft` to `path` atomically, unless `path` exists: then it removes `draft` and returns false.
  virtual bool publish(const std::string& draft, const std::string& path) = 0;
  virtual void remove(const std::string& path) = 0;  // a file, a link or an empty folder
  virtual void sync(const std::string& file_or_folder) = 0;

  std::optional<std::string> read_all(const std::string& path) { return read(path, 0, kAll); }
  // Follows no link. Each folder comes after what is in it.
  void walk(const std::string& path, const std::function<void(const std::string&, const FileInfo&)>& visit);
};

FileSystem& disk();

void make_executable(const std::string& path);

// Resolves links as far as the path exists.
std::string absolute_path(const std::string& path);
// The path from the working folder if it lies under that, for messages.
std::string short_path(const std::string& path);
// What a shell pattern matches under `folder`, relative to it and sorted.
Strings matching_paths(const std::string& folder, const std::string& pattern);

}  // namespace onward::os
