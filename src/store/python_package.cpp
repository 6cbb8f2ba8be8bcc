#include "store/python_package.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/path.h"
#include "os/atomic_file.h"

namespace onward {

// cmake/EmbedFiles.cmake defines this. Paths and texts alternate, and a null ends the list.
const char* const* python_files();

namespace {

std::string own_package_folder(const RunLayout& layout) {
  Hasher hasher;
  for (const char* const* entry = python_files(); *entry; ++entry) hasher.add(std::string_view(*entry));
  return join_path(layout.python_dir(), to_hex(hasher.digest()));
}

}  // namespace

std::string install_python_package(os::FileSystem& disk, const RunLayout& layout) {
  std::string folder = own_package_folder(layout);
  for (const char* const* entry = python_files(); *entry; entry += 2) {
    const std::string path = join_path(folder, entry[0]);
    if (disk.read_all(path) == entry[1]) continue;
    disk.make_folders(parent_of(path));
    os::AtomicFile(path).commit(entry[1]);
  }
  return folder;
}

std::string installed_python_package(os::FileSystem& disk, const RunLayout& layout) {
  const std::string own = own_package_folder(layout);
  const Strings versions = disk.list(layout.python_dir());
  return disk.is_folder(own) || versions.empty() ? own : join_path(layout.python_dir(), versions.back());
}

std::string_view python_package_file(std::string_view path) {
  for (const char* const* entry = python_files(); *entry; entry += 2) {
    if (entry[0] == path) return entry[1];
  }
  throw cannot_go_on("this build of Onward lacks {}.", path);
}

}  // namespace onward
