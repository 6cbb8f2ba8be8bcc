#include "os/volume.h"

#include <sys/vfs.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "os/fd.h"

namespace onward::os {

Volume describe_volume(const std::string& path) {
  constexpr std::array<std::pair<uint32_t, const char*>, 14> kTypes{{{0xEF53, "ext4"},
                                                                     {0x58465342, "XFS"},
                                                                     {0x9123683E, "Btrfs"},
                                                                     {0x2FC12FC1, "ZFS"},
                                                                     {0x794C7630, "overlay"},
                                                                     {0x01021994, "tmpfs"},
                                                                     {0x6969, "NFS"},
                                                                     {0x0BD00BD0, "Lustre"},
                                                                     {0x47504653, "GPFS"},
                                                                     {0x19830326, "BeeGFS"},
                                                                     {0x00C36400, "CephFS"},
                                                                     {0xFE534D42, "SMB"},
                                                                     {0x65735546, "FUSE"},
                                                                     {0x01021997, "9p"}}};
  struct statfs status {};
  if (statfs(path.c_str(), &status) != 0) throw system_error("look at", path);
  const auto magic = static_cast<uint32_t>(status.f_type);
  const auto* known = std::ranges::find(kTypes, magic, &std::pair<uint32_t, const char*>::first);
  const std::string type = known == kTypes.end() ? fmt::format("type {:#x}", magic) : known->second;
  const auto block = static_cast<uint64_t>(status.f_bsize);
  return {.type = type,
          .is_shared = is_one_of(type, "NFS Lustre GPFS BeeGFS CephFS SMB"),
          .is_memory = type == "tmpfs",
          .is_writable = access(path.c_str(), W_OK) == 0,
          .total_bytes = status.f_blocks * block,
          .free_bytes = status.f_bavail * block,
          .has_free_inodes = status.f_files == 0 || status.f_ffree > 0};
}

}  // namespace onward::os
