#include "worker/memory_limit.h"

#include <algorithm>

#include "os/clock.h"
#include "os/processes.h"

namespace onward {
namespace {

constexpr Duration kMinSampleInterval = std::chrono::milliseconds(10);
constexpr Duration kMaxSampleInterval = std::chrono::seconds(1);
// A process can fill new pages about this fast. The next sample comes before it could use up what is left.
constexpr uint64_t kBytesPerMicrosecond = 4096;
// Sampling may use at most a fiftieth of a core, even where it is slow.
constexpr int kRestPerWork = 50;

}  // namespace

MemoryLimit::MemoryLimit(uint64_t bytes, const std::string& name)
    : bytes_(bytes),
      cgroup_(MemoryCgroup::create(name, bytes)),
      due_(os::now() + (cgroup_ ? kMaxSampleInterval : kMinSampleInterval)) {}

bool MemoryLimit::is_exceeded(const std::set<int>& excluded) {
  const Instant start = os::now();
  due_ = start + kMaxSampleInterval;
  // The kernel kills one process, and the others may hang waiting for it.
  if (cgroup_) return cgroup_->has_killed();

  const std::vector<os::Process> tree = os::descendants_of(os::own_pid(), excluded);
  seen_bytes_ = 0;
  for (const os::Process& process : tree) seen_bytes_ += process.rss_bytes;
  if (seen_bytes_ > bytes_) {
    // That sum counts shared pages many times, and mapped files, which a cgroup would just evict.
    seen_bytes_ = 0;
    for (const os::Process& process : tree) seen_bytes_ += os::unevictable_bytes_of(process);
  }
  if (seen_bytes_ > bytes_) return true;
  const Duration until_full((bytes_ - seen_bytes_) / kBytesPerMicrosecond);
  due_ = start + std::max(std::clamp(until_full, kMinSampleInterval, kMaxSampleInterval),
                          (os::now() - start) * kRestPerWork);
  return false;
}

std::string MemoryLimit::describe_breach() const {
  if (cgroup_) return fmt::format("the kernel killed it at its memory limit of {}", format_size(bytes_));
  return fmt::format("it used {}, over its memory limit of {}", format_size(seen_bytes_),
                     format_size(bytes_));
}

std::string MemoryLimit::describe_unseen_peak(uint64_t max_rss_bytes) const {
  if (cgroup_ || max_rss_bytes <= bytes_) return "";
  return fmt::format("it peaked at {}, over its memory limit, in mapped files or between two samples",
                     format_size(max_rss_bytes));
}

}  // namespace onward
