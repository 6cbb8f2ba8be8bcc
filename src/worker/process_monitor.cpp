#include "worker/process_monitor.h"

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "os/clock.h"
#include "os/file_system.h"
#include "os/kernel_files.h"
#include "os/processes.h"
#include "store/collected_files.h"

namespace onward {
namespace {

constexpr Duration kBetweenImportChecks = std::chrono::milliseconds(200);
constexpr Duration kBetweenRefreshes = std::chrono::seconds(1);

Duration between_stall_checks(Duration stall_timeout) {
  return std::min<Duration>(stall_timeout / 10, std::chrono::seconds(1));
}

}  // namespace

// The first sample is one interval away, so a shorter trial pays nothing.
ProcessMonitor::ProcessMonitor(const LaunchSpec& launch_spec, AttemptFiles files,
                               std::span<const OutputCapture> captures, uint32_t world_size,
                               std::set<int> excluded)
    : launch_spec_(launch_spec),
      files_(std::move(files)),
      captures_(captures),
      world_size_(world_size),
      excluded_(std::move(excluded)),
      reaped_before_(os::cpu_time_of_reaped()),
      next_sample_(os::now() + launch_spec.telemetry_interval),
      last_output_at_(os::now()) {
  if (launch_spec.could_preload) next_import_check_ = began_ + kBetweenImportChecks;
  if (launch_spec.stall_timeout) {
    next_stall_check_ = last_output_at_ + between_stall_checks(*launch_spec.stall_timeout);
  }
}

void ProcessMonitor::poll(Instant now) {
  try {
    if (now >= next_stall_check_) check_for_stall(now);
    if (now >= next_import_check_) check_imports(now);
    if (now - refreshed_at_ >= kBetweenRefreshes) refresh_files(now);
    if (now < next_sample_) return;
    next_sample_ = next_tick(next_sample_, launch_spec_.telemetry_interval, now);
    sample();
  } catch (const Error&) {
    // A sample that cannot be saved is no reason to end the trial.
  }
}

// NFS holds back what is written to an open file for 30 s, unless it is asked for the file's size. It also
// hides a stop file that another node has made, until it is asked about the folder.
void ProcessMonitor::refresh_files(Instant now) {
  refreshed_at_ = now;
  for (const OutputCapture& capture : captures_) {
    if (capture.bytes() > 0) os::disk().size(capture.path());
  }
  if (samples_) os::disk().size(files_.telemetry_file());
  if (world_size_ == captures_.size() / 2) return;
  os::disk().size(files_.metrics_file());
  os::disk().size(parent_of(files_.prefix()));
}

// Imports read hundreds of small files a second. They are taken to be over once that has stopped for a
// second, or the script has reported or printed to its standard output.
void ProcessMonitor::check_imports(Instant now) {
  constexpr int64_t kMinReadsPerCheck = 10;
  const std::vector<os::Process> processes = os::descendants_of(os::own_pid(), excluded_);
  const std::string io =
      processes.empty() ? "" : os::read_kernel_file(fmt::format("/proc/{}/io", processes.front().pid));
  const int64_t reads = parse_integer(os::labelled_value(io, "syscr")).value_or(0);
  const bool has_begun = captures_.front().bytes() > 0 || os::disk().size(files_.metrics_file());
  if (!has_begun && reads - std::exchange(reads_seen_, reads) >= kMinReadsPerCheck) {
    import_time_ = now - began_;
  }
  const bool is_over = has_begun || now - began_ - import_time_ > std::chrono::seconds(1) ||
                       import_time_ > std::chrono::minutes(1);
  next_import_check_ = is_over ? kNever : now + kBetweenImportChecks;
}

void ProcessMonitor::check_for_stall(Instant now) {
  const Duration limit = launch_spec_.stall_timeout.value_or(Duration());
  next_stall_check_ = now + between_stall_checks(limit);
  uint64_t bytes = 0;
  const auto size_of = [](const std::string& path) { return os::disk().size(path).value_or(0); };
  for (uint32_t rank = 0; rank < world_size_; ++rank) {
    const AttemptFiles files = files_.rank(rank);
    bytes += size_of(files.metrics_file());
    if (rank >= captures_.size() / 2) bytes += size_of(files.stdout_file()) + size_of(files.stderr_file());
  }
  for (const Collector& collector : launch_spec_.collect) {
    for (const std::string& path : collected_paths(os::disk(), files_, collector)) {
      // A file that is rewritten may keep its size.
      bytes += os::disk().inspect(path).value_or(os::FileInfo()).modified.time_since_epoch().count() +
               size_of(path);
    }
  }
  for (const OutputCapture& capture : captures_) bytes += capture.bytes();
  if (bytes != std::exchange(bytes_seen_, bytes)) last_output_at_ = now;
  has_stalled_ = has_stalled_ || now - last_output_at_ >= limit;
}

void ProcessMonitor::sample() {
  Duration cpu_time = os::cpu_time_of_reaped() - reaped_before_;
  uint64_t rss_bytes = 0;
  std::vector<Value> pids;
  for (const os::Process& process : os::descendants_of(os::own_pid(), excluded_)) {
    cpu_time += process.cpu_time;
    rss_bytes += process.rss_bytes;
    pids.push_back(Value::integer(process.pid));
  }
  if (pids.empty()) return;
  if (!samples_) samples_ = os::open_to_append(files_.telemetry_file());
  os::write_all(samples_.get(), to_json({{"time", Value::number(to_seconds(os::time_of_day()))},
                                         {"cpu_s", Value::number(to_seconds(cpu_time))},
                                         {"rss_bytes", Value::count(rss_bytes)},
                                         {"pids", Value::list(std::move(pids))}}) +
                                    "\n");
}

}  // namespace onward
