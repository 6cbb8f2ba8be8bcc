#include "os/machine.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/units.h"
#include "os/file_system.h"
#include "os/kernel_files.h"

namespace onward::os {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

std::string host_name() { return system_names().nodename; }

std::string kernel_name() {
  const utsname names = system_names();
  return join({names.sysname, names.release, names.machine}, " ");
}

std::string cpu_model() {
  // The first CPU's entry is enough, and the whole file is slow to produce on a large machine.
  const std::string first = disk().read("/proc/cpuinfo", 0, 2 * kKiB).value_or("");
  const std::string_view model = labelled_value(first, "model name");
  if (!model.empty()) return std::string(model);
  const std::string_view part = labelled_value(first, "CPU part");  // Arm gives only a number
  return std::string(system_names().machine).append(part.empty() ? "" : " ").append(part);
}

uint32_t cpu_count() { return static_cast<uint32_t>(sysconf(_SC_NPROCESSORS_ONLN)); }

uint64_t memory_bytes() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

}  // namespace onward::os
