#include "store/checkpoint_files.h"

#include <functional>

#include "base/error.h"
#include "base/path.h"

namespace onward {
namespace {

using Kind = os::FileInfo::Kind;

// Reading all of a large checkpoint would take as long as loading it. A file that was truncated, zeroed or
// rewritten shows that at its ends.
std::string checksum_of_ends(os::FileSystem& disk, const std::string& path, uint64_t size) {
  constexpr uint64_t kEnd = 64 * kKiB;
  Hasher hasher;
  hasher.add(disk.read(path, 0, kEnd).value_or(""));
  if (size > kEnd) hasher.add(disk.read(path, size - kEnd, kEnd).value_or(""));
  return to_hex(hasher.digest());
}

// NFS renames a file that is deleted while it is open, and removes it once it is closed.
bool is_deleted_on_nfs(const std::string& path) {
  const std::string name = file_name_of(path);
  return name.starts_with(".nfs") && name.size() == 28 &&
         name.find_first_not_of("0123456789abcdef", 4) == std::string::npos;
}

// Returns whether `path` is trials/SHARD/ATTEMPT.checkpoints or lies below that, with no link on the way from
// the shard's folder. A link higher up is allowed, because a user may link `trials` to a larger disk.
bool is_checkpoint_path(os::FileSystem& disk, const RunLayout& layout, const std::string& path) {
  const auto parts = split(path, '/');
  if (parts.size() < 3 || parts[0] != "trials" || !parts[2].ends_with(".checkpoints") ||
      !stays_inside(path)) {
    return false;
  }
  std::string walked = fmt::format("{}/trials/{}", layout.root(), parts[1]);
  for (size_t i = 2; i + 1 < parts.size(); ++i) {
    walked.append("/").append(parts[i]);
    if (disk.inspect(walked).value_or(os::FileInfo()).kind != Kind::folder) return false;
  }
  return true;
}

}  // namespace

Checkpoint seal_checkpoint(os::FileSystem& disk, const RunLayout& layout, const std::string& folder,
                           const std::string& announced) {
  const std::string real_folder = join_path(disk.resolve(parent_of(folder)), file_name_of(folder));
  const std::string real = disk.resolve(join_path(folder, announced));
  if (!is_under(real, real_folder)) throw bad_input("it is not under ONWARD_CHECKPOINT_DIR");

  Checkpoint checkpoint{folder.substr(layout.root().size() + 1) + real.substr(real_folder.size())};
  disk.walk(real, [&](const std::string& path, const os::FileInfo& info) {
    if (is_deleted_on_nfs(path)) return;
    const std::string name = path.substr(std::min(path.size(), real.size() + 1));
    if (info.kind == Kind::link && !is_under(disk.resolve(path), real)) {
      throw bad_input("its link {} leads out of it", name);
    }
    if (info.kind == Kind::file || info.kind == Kind::folder) disk.sync(path);
    if (info.kind == Kind::file) {
      checkpoint.files.push_back({name, info.size, checksum_of_ends(disk, path, info.size)});
    }
  });
  if (checkpoint.files.empty()) {
    throw bad_input("{}", disk.inspect(real) ? "it holds no file" : "there is no such file or folder");
  }
  // The checkpoint's name, and those of the folders above it, may be new and so need a sync too.
  for (std::string above = real; above != parent_of(real_folder);) disk.sync(above = parent_of(above));
  disk.sync(parent_of(parent_of(folder)));
  disk.sync(layout.root());
  return checkpoint;
}

std::string damage_to(os::FileSystem& disk, const RunLayout& layout, const Checkpoint& checkpoint) {
  const std::string what = fmt::format("the checkpoint of step {}", checkpoint.step);
  for (const auto& [name, bytes, sum] : checkpoint.files) {
    const std::string relative = name.empty() ? checkpoint.path : checkpoint.path + "/" + name;
    const std::string path = join_path(layout.root(), relative);
    const auto info = is_checkpoint_path(disk, layout, relative) ? disk.inspect(path) : std::nullopt;
    if (!info || info->kind != Kind::file) return fmt::format("{} has lost {}", what, file_name_of(path));
    if (info->size != bytes) {
      return fmt::format("in {}, {} has {} and had {}", what, file_name_of(path),
                         count_of(info->size, "byte"), with_commas(bytes));
    }
    if (checksum_of_ends(disk, path, bytes) != sum) {
      return fmt::format("in {}, {} has changed", what, file_name_of(path));
    }
  }
  return "";
}

uint64_t bytes_under(os::FileSystem& disk, const RunLayout& layout, const std::string& path,
                     const IsSpared& is_spared) {
  uint64_t bytes = 0;
  if (!is_checkpoint_path(disk, layout, path)) return bytes;
  disk.walk(join_path(layout.root(), path), [&](const std::string& found, const os::FileInfo& info) {
    bytes += info.kind == Kind::file && !(is_spared && is_spared(found)) ? info.size : 0;
  });
  return bytes;
}

uint64_t delete_checkpoint(os::FileSystem& disk, const RunLayout& layout, const std::string& path,
                           const IsSpared& is_spared) {
  uint64_t bytes = 0;
  if (!is_checkpoint_path(disk, layout, path)) return bytes;
  disk.walk(join_path(layout.root(), path), [&](const std::string& found, const os::FileInfo& info) {
    if (is_spared && (info.kind == Kind::folder ? !disk.list(found).empty() : is_spared(found))) return;
    disk.remove(found);
    bytes += info.kind == Kind::file ? info.size : 0;
  });
  return bytes;
}

}  // namespace onward
