#include "os/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <tuple>

#include "base/path.h"
#include "os/fd.h"

namespace onward::os {
namespace {

bool is_missing() { return errno == ENOENT || errno == ENOTDIR; }

// An NFS client remembers a file's size, and which names a folder has and lacks, for up to a minute. This
// function has it ask the server about `path`. For a folder that has changed, it then forgets the names.
bool stat_uncached(const std::string& path, int flags, struct statx& status) {
  if (statx(AT_FDCWD, path.c_str(), flags | AT_NO_AUTOMOUNT | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS,
            &status) == 0) {
    return true;
  }
  // Linux before 4.11 has no statx, and old container runtimes forbid it.
  struct stat plain {};
  if ((errno != ENOSYS && errno != EINVAL && errno != EPERM) ||
      fstatat(AT_FDCWD, path.c_str(), &plain, flags) != 0) {
    return false;
  }
  status.stx_mode = plain.st_mode;
  status.stx_size = plain.st_size;
  status.stx_ino = plain.st_ino;
  status.stx_mtime.tv_sec = plain.st_mtim.tv_sec;
  status.stx_mtime.tv_nsec = plain.st_mtim.tv_nsec;
  return true;
}

// Refreshes the nearest folder above `path` that exists.
void refresh_folder_of(const std::string& path) {
  const std::string folder = parent_of(path);
  struct statx ignored {};
  if (folder != path && !stat_uncached(folder, 0, ignored) && errno == ENOENT) refresh_folder_of(folder);
}

// Calls `find`, which returns false and sets errno if it fails. That a file is missing is believed only if it
// still is after a refresh.
template <class Find>
bool find_uncached(const std::string& path, Find find) {
  if (find()) return true;
  if (errno != ENOENT) return false;
  refresh_folder_of(path);
  return find();
}

std::optional<struct statx> status_of(const std::string& path, int flags = 0) {
  struct statx status {};
  return find_uncached(path, [&] { return stat_uncached(path, flags, status); }) ? std::optional(status)
                                                                                 : std::nullopt;
}

// An open file goes stale when another host of NFS deletes or replaces it. A new start finds out which it
// was.
template <class Read>
auto again_if_stale(Read read) {
  constexpr int kMaxTries = 3;
  for (int tries = 1;; ++tries) {
    try {
      return read();
    } catch (const Error& error) {
      if (error.error_number() != ESTALE || tries == kMaxTries) throw;
    }
  }
}

// Returns whether the two paths are links to one file. It leaves errno as it was.
bool are_one_file(const std::string& one, const std::string& other) {
  const int cause = errno;
  struct stat first {};
  struct stat second {};
  const bool are_one = stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
                       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  errno = cause;
  return are_one;
}

class DiskFile final : public AppendFile {
 public:
  explicit DiskFile(const std::string& path) : path_(path), fd_(open_to_append(path)) {}

  void append(std::string_view bytes) override {
    if (!write_all(fd_.get(), bytes)) throw system_error("write", path_);
  }
  void sync() override {
    if (fdatasync(fd_.get()) != 0) throw system_error("sync", path_);
  }
  void truncate(uint64_t length) override { std::ignore = ftruncate(fd_.get(), static_cast<off_t>(length)); }

 private:
  std::string path_;
  Fd fd_;
};

std::optional<std::string> read_file(const std::string& path, uint64_t offset, size_t most) {
  // O_NONBLOCK keeps a named pipe, left where a file should be, from hanging the caller.
  Fd file;
  find_uncached(path, [&] {
    file = Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    return static_cast<bool>(file);
  });
  if (!file && is_missing()) return std::nullopt;
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw system_error("read", path);

  const auto size = static_cast<uint64_t>(status.st_size);
  std::string bytes(std::min<uint64_t>(most, size - std::min(size, offset) + 1), '\0');
  size_t filled = 0;
  while (filled < most) {
    if (filled == bytes.size()) bytes.resize(std::min(most, 2 * filled + 4096));  // /proc gives no sizes
    const auto at = static_cast<off_t>(offset + filled);
    const ssize_t got = pread(file.get(), bytes.data() + filled, bytes.size() - filled, at);
    if (got < 0 && errno != EINTR) throw system_error("read", path);
    if (got == 0) break;
    if (got > 0) filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

Strings list_folder(const std::string& folder) {
  std::unique_ptr<DIR, int (*)(DIR*)> entries(nullptr, closedir);
  find_uncached(folder, [&] {
    entries.reset(opendir(folder.c_str()));
    return entries != nullptr;
  });
  if (!entries && is_missing()) return {};
  if (!entries) throw system_error("list", folder);
  Strings names;
  while (true) {
    // Only errno tells an error from the end, and a cut listing could hide the newest journal segment.
    errno = 0;
    const dirent* entry = readdir(entries.get());
    if (!entry) break;
    if (!is_one_of(entry->d_name, ". ..")) names.emplace_back(entry->d_name);
  }
  if (errno != 0) throw system_error("list", folder);
  std::ranges::sort(names);
  return names;
}

class Disk final : public FileSystem {
 public:
  std::optional<std::string> read(const std::string& path, uint64_t offset, size_t most) override {
    return again_if_stale([&] { return read_file(path, offset, most); });
  }

  std::optional<uint64_t> size(const std::string& path) override {
    if (const auto status = status_of(path)) return status->stx_size;
    if (is_missing()) return std::nullopt;
    throw system_error("look at", path);
  }

  bool is_folder(const std::string& path) override {
    const auto status = status_of(path);
    return status && S_ISDIR(status->stx_mode);
  }

  std::optional<FileInfo> inspect(const std::string& path) override {
    const auto status = status_of(path, AT_SYMLINK_NOFOLLOW);
    if (!status) {
      if (is_missing()) return std::nullopt;
      throw system_error("look at", path);
    }
    using Kind = FileInfo::Kind;
    return FileInfo{S_ISREG(status->stx_mode)   ? Kind::file
                    : S_ISDIR(status->stx_mode) ? Kind::folder
                    : S_ISLNK(status->stx_mode) ? Kind::link
                                                : Kind::other,
                    status->stx_size,
                    Timestamp(std::chrono::seconds(status->stx_mtime.tv_sec) +
                              Duration(status->stx_mtime.tv_nsec / 1000)),
                    status->stx_ino};
  }

  std::string resolve(const std::string& path) override { return absolute_path(path); }

  Strings list(const std::string& folder) override {
    return again_if_stale([&] { return list_folder(folder); });
  }

  std::unique_ptr<AppendFile> open(const std::string& path) override {
    return std::make_unique<DiskFile>(path);
  }

  void overwrite(const std::string& path, std::string_view bytes) override {
    const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!file || !write_all(file.get(), bytes) ||
        ftruncate(file.get(), static_cast<off_t>(bytes.size())) != 0) {
      throw system_error("write", path);
    }
  }

  void make_folders(const std::string& path) override {
    if (mkdir(path.c_str(), 0777) == 0) return;
    if (errno == ENOENT && parent_of(path) != path) {
      make_folders(parent_of(path));
      if (mkdir(path.c_str(), 0777) == 0) return;
    }
    const int cause = errno;
    if (is_folder(path)) return;
    errno = cause;
    throw system_error("create the folder", path);
  }

  bool publish(const std::string& draft, const std::string& path) override {
    // link() is atomic on NFS too. Some file systems have no links, but can rename without replacing.
    // If NFS loses the reply, the repeated request fails against our own link.
    bool published = link(draft.c_str(), path.c_str()) == 0 || are_one_file(draft, path);
    if (!published && errno != EEXIST) {
      published = renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0;
    }
    if (!published && errno != EEXIST) throw system_error("create", path);
    remove(draft);
    return published;
  }

  void remove(const std::string& path) override {
    if (::remove(path.c_str()) != 0 && !is_missing()) throw system_error("remove", path);
  }

  void sync(const std::string& file_or_folder) override {
    const Fd file(::open(file_or_folder.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file && (is_missing() || (errno == EACCES && is_folder(file_or_folder)))) return;
    // EINVAL: this file system has nothing to sync for a folder.
    if (!file || (fsync(file.get()) != 0 && errno != EINVAL)) throw system_error("sync", file_or_folder);
  }
};

}  // namespace

void FileSystem::walk(const std::string& path,
                      const std::function<void(const std::string&, const FileInfo&)>& visit) {
  const auto info = inspect(path);
  if (!info) return;
  if (info->kind == FileInfo::Kind::folder) {
    for (const std::string& name : list(path)) walk(join_path(path, name), visit);
  }
  visit(path, *info);
}

FileSystem& disk() {
  static Disk the_disk;
  return the_disk;
}

void refresh_path(const std::string& path) {
  if (const std::string folder = parent_of(path); folder != path) refresh_path(folder);
  struct statx ignored {};
  stat_uncached(path, 0, ignored);
}

void make_executable(const std::string& path) {
  struct stat status {};
  // Whoever may read the file may execute it.
  if (stat(path.c_str(), &status) != 0 ||
      chmod(path.c_str(), status.st_mode | (status.st_mode & 0444) >> 2) != 0) {
    throw system_error("make executable", path);
  }
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::absolute(path, error);
  // Another host of NFS may have moved a folder on the way, and put a new one in its place.
  std::filesystem::path folder;
  for (const std::filesystem::path& part : resolved.parent_path()) status_of(folder /= part);
  if (!error) resolved = std::filesystem::weakly_canonical(resolved, error);
  if (error) throw bad_input("cannot use the path '{}': {}.", path, error.message());
  return resolved.has_filename() ? resolved.string() : resolved.parent_path().string();
}

std::string short_path(const std::string& path) {
  std::error_code error;
  const std::string here = std::filesystem::current_path(error).string();
  if (path == here) return ".";
  return !error && path.starts_with(here + "/") ? path.substr(here.size() + 1) : path;
}

Strings matching_paths(const std::string& folder, const std::string& pattern) {
  const std::string prefix = pattern.starts_with('/') ? "" : folder + "/";
  std::string escaped;
  for (const char c : prefix) escaped.append(contains("*?[\\", {&c, 1}) ? "\\" : "").push_back(c);
  glob_t found{};
  Strings paths;
  if (glob((escaped + pattern).c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      paths.emplace_back(path + prefix.size());
    }
  }
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

Strings matching_paths_at_any_depth(const std::string& folder, const std::string& pattern) {
  const size_t at = ("/" + pattern).find("/**/");
  if (at == std::string::npos) return matching_paths(folder, pattern);
  Strings prefixes = at == 0 ? Strings{""} : matching_paths(folder, pattern.substr(0, at));
  Strings paths;
  while (!prefixes.empty()) {
    const std::string prefix = std::move(prefixes.back());
    prefixes.pop_back();
    const std::string below = fmt::format("{}/{}", folder, prefix);
    for (const std::string& name : matching_paths_at_any_depth(below, pattern.substr(at + 3))) {
      paths.push_back(prefix + name);
    }
    std::error_code ignored;
    for (std::filesystem::directory_iterator entry(below, ignored), end; entry != end;
         entry.increment(ignored)) {
      const std::string name = entry->path().filename();
      if (!name.starts_with('.') && !entry->is_symlink(ignored) && entry->is_directory(ignored)) {
        prefixes.push_back(prefix + name + "/");
      }
    }
  }
  std::ranges::sort(paths);
  return without_duplicates(paths);
}

void copy_file(const std::string& from, const std::string& to) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::copy_file(from, to, fs::copy_options::overwrite_existing, error)) {
    fs::last_write_time(to, fs::last_write_time(from, error), error);
  }
  errno = error.value();
  if (error) throw system_error("copy", from);
}

void make_link(const std::string& target, const std::string& path) {
  if (symlink(target.c_str(), path.c_str()) != 0) throw system_error("create", path);
}

}  // namespace onward::os
