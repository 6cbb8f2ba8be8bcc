#include "os/usage_meter.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "os/kernel_files.h"

namespace onward::os {
namespace {

Fd open_of_process(int pid, std::string_view name, int flags) {
  return Fd(open(fmt::format("/proc/{}/{}", pid, name).c_str(), flags | O_CLOEXEC));
}

std::string_view read_from_start(const Fd& file, std::span<char> buffer) {
  return {buffer.data(),
          static_cast<size_t>(std::max<ssize_t>(pread(file.get(), buffer.data(), buffer.size(), 0), 0))};
}

}  // namespace

UsageMeter::UsageMeter(int pid)
    : stat_(open_of_process(pid, "stat", O_RDONLY)),
      status_(open_of_process(pid, "status", O_RDONLY)),
      clear_refs_(open_of_process(pid, "clear_refs", O_WRONLY)) {}

Usage UsageMeter::take() {
  // These count from the field after the program's name: utime, stime, cutime and cstime. See proc(5).
  constexpr size_t kUserTime = 11;
  static const Duration tick = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  std::array<char, 4 * kKiB> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const std::string_view stat = read_from_start(stat_, buffer);
  const auto fields = split_words(stat.substr(stat.rfind(')') + 1));
  if (fields.size() <= kUserTime + 3) return {};
  const auto time_at = [&](size_t field) {
    return tick * (parse_integer(fields[field]).value_or(0) + parse_integer(fields[field + 2]).value_or(0));
  };
  Usage usage{time_at(kUserTime) - total_.user, time_at(kUserTime + 1) - total_.system};
  total_.add(usage);
  const auto peak = split_words(labelled_value(read_from_start(status_, buffer), "VmHWM"));
  usage.max_rss_bytes = peak.empty() ? 0 : parse_integer(peak.front()).value_or(0) * kKiB;
  write_all(clear_refs_.get(), "5");  // This sets the peak back to the present size.
  return usage;
}

}  // namespace onward::os
