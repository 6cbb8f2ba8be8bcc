#pragma once

#include <mutex>

#include "analysis/repeat_command.h"
#include "report/html/report_data.h"

namespace onward {

// Limits how much of one trial goes on the page. The page says what was left out.
struct DetailLimits {
  size_t points = 0;     // over all its curves
  size_t logs = 0;       // how many log files
  size_t log_bytes = 0;  // from the end of each log
};

// Writes a trial's attempts, curves, logs and command as the JSON that web/src/types.d.ts describes. The
// report must outlive it. Several threads may call it at once.
class DetailsWriter {
 public:
  explicit DetailsWriter(const ReportData& report) : report_(report) {}

  // Reads the trial's files, and returns its details. `row` must be one of the report's rows.
  std::string json_of(const Row& row, const DetailLimits& limits);

 private:
  std::string command_of(const RunFolder& run, const Row& row);

  const ReportData& report_;
  std::mutex mutex_;
  std::map<uint32_t, LoadedSpecs> specs_;  // by batch
};

}  // namespace onward
