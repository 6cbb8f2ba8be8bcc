#include "os/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/units.h"
#include "os/fd.h"
#include "os/file_system.h"
#include "os/kernel_files.h"

namespace onward::os {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

std::optional<uint64_t> soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY
             ? std::nullopt
             : std::optional<uint64_t>(limit.rlim_cur);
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

std::vector<uint32_t> allowed_cpus() {
  std::vector<cpu_set_t> mask(16);  // one holds only 1,024
  const size_t size = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, size, mask.data()) != 0) throw system_error("read", "the affinity mask");
  std::vector<uint32_t> cpus;
  const auto count = static_cast<size_t>(CPU_COUNT_S(size, mask.data()));
  for (uint32_t cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, size, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

std::optional<uint64_t> open_file_limit() { return soft_limit(RLIMIT_NOFILE); }
std::optional<uint64_t> process_limit() { return soft_limit(RLIMIT_NPROC); }
std::optional<uint64_t> address_space_limit() { return soft_limit(RLIMIT_AS); }

}  // namespace onward::os
