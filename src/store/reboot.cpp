#include "store/reboot.h"

#include <algorithm>

#include "os/clock.h"
#include "os/kernel_files.h"
#include "os/processes.h"

namespace onward {

bool ended_with_reboot(os::FileSystem& files, const ProcessId& process, const Strings& paths) {
  static const ProcessId self = os::this_process();
  if (process.host != self.host || process.boot == self.boot) return false;
  const std::string uptime = os::read_kernel_file("/proc/uptime");
  const std::chrono::seconds since_boot(parse_integer(split(uptime, '.').front()).value_or(0));
  // Just after a boot, a living process too may have last written before it.
  const Timestamp silent_since = os::time_of_day() - std::max(since_boot, std::chrono::seconds(15));
  return std::ranges::all_of(paths, [&](const std::string& path) {
    return files.inspect(path).value_or(os::FileInfo()).modified < silent_since;
  });
}

Liveness liveness_of_owner(os::FileSystem& files, const RunLayout& layout, const ProcessId& owner) {
  // A coordinator adds its segment to the journal's folder before its first heartbeat.
  return ended_with_reboot(files, owner, {layout.heartbeat(), layout.journal_dir()}) ? Liveness::dead
                                                                                     : os::liveness_of(owner);
}

}  // namespace onward
