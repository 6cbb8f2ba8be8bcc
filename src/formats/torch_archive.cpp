#include "formats/torch_archive.h"

namespace onward {

ArchiveState archive_state(os::FileSystem& disk, const std::string& path) {
  constexpr uint64_t kEndRecordBytes = 22;
  const auto info = disk.inspect(path);
  const std::string start =
      info && info->kind == os::FileInfo::Kind::file ? disk.read(path, 0, 256).value_or("") : "";
  if (!info || !start.starts_with("PK\x03\x04") || !contains(start, "/data.pkl")) {
    return ArchiveState::not_an_archive;
  }
  const bool has_end = disk.read(path, info->size - std::min(info->size, kEndRecordBytes), 4) == "PK\x05\x06";
  return has_end ? ArchiveState::whole : ArchiveState::unfinished;
}

// The archive starts with an uncompressed pickle, in which "global_step" is the second key. A memo follows
// the key, and then an integer of 1, 2 or 4 bytes, with the opcode K, M or J.
std::optional<int64_t> lightning_step_of(os::FileSystem& disk, const std::string& path) {
  constexpr std::string_view kKey = "global_stepq";
  if (archive_state(disk, path) == ArchiveState::not_an_archive) return std::nullopt;
  const std::string start = disk.read(path, 0, 4 * kKiB).value_or("");
  const size_t key = start.find(kKey);
  const size_t opcode = key + kKey.size() + 1;
  if (key == std::string::npos || opcode + 4 >= start.size()) return std::nullopt;
  const size_t width = std::string_view("KMJ").find(start[opcode]);
  if (width == std::string_view::npos) return std::nullopt;
  int64_t step = 0;
  for (size_t byte = size_t{1} << width; byte > 0; --byte) {
    step = step << 8 | static_cast<uint8_t>(start[opcode + byte]);
  }
  return step;
}

}  // namespace onward
