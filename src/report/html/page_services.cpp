#include "report/html/page_services.h"

#include <algorithm>

#include "base/path.h"
#include "report/html/log_tail.h"

namespace onward {
namespace {

constexpr size_t kBytesOfAllServiceLogs = kMiB;
constexpr size_t kBytesOfOneServiceLog = 64 * kKiB;

// One start of a service, which has a log of its own.
struct ServiceStart {
  struct Use {
    Timestamp started_at;
    const Row* row;
    size_t attempt;
  };

  SavedLog log;
  std::vector<Use> uses;
};

// Returns the starts, and the uses of each, in the order of time.
std::vector<ServiceStart> service_starts_of(const ReportData& report) {
  std::vector<ServiceStart> starts;
  std::unordered_map<std::string, size_t> positions;
  for (const Row& row : report.data.rows) {
    const Trial* trial = report.trial_of(row);
    if (!trial) continue;
    const RunFolder& run = report.run_of(row)->run();
    for (size_t i = trial->superseded; i < trial->launches(); ++i) {
      const Attempt& attempt = trial->attempts[i];
      if (attempt.allocation().service == 0 && attempt.result.failed_service.empty()) continue;
      const auto log = find_saved_log(run, run.files_of(attempt).service_log());
      if (!log) continue;
      const auto [position, is_new] = positions.emplace(log->path, starts.size());
      if (is_new) starts.push_back({*log});
      starts[position->second].uses.push_back({attempt.result.started_at, &row, i + 1});
    }
  }
  for (ServiceStart& start : starts) std::ranges::stable_sort(start.uses, {}, &ServiceStart::Use::started_at);
  std::ranges::stable_sort(starts, {},
                           [](const ServiceStart& start) { return start.uses.front().started_at; });
  return starts;
}

}  // namespace

void write_services(const ReportData& report, json::Writer& out) {
  const std::vector<ServiceStart> starts = service_starts_of(report);
  out.key("services").begin_array();
  for (const auto& [log, uses] : starts) {
    out.begin_object().key("name").string(stem_of(log.path)).key("uses").begin_array();
    for (const ServiceStart::Use& use : uses) {
      out.begin_object().key("row").integer(use.row - report.data.rows.data());
      out.key("attempt").integer(static_cast<int64_t>(use.attempt)).end_object();
    }
    out.end_array().key("log").begin_object();
    write_log_tail(report.run_of(*uses.front().row)->run(), log,
                   std::min(kBytesOfOneServiceLog, kBytesOfAllServiceLogs / starts.size()), out);
    out.end_object().end_object();
  }
  out.end_array();
}

}  // namespace onward
