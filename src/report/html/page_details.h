#pragma once

#include <mutex>

#include "analysis/repeat_command.h"
#include "report/html/report_data.h"

namespace onward {

// How much of one trial goes on the page. The page says what this leaves out.
struct DetailLimits {
  size_t points = 0;
  size_t logs = 0;
  size_t log_bytes = 0;  // of each
};

// Each trial's attempts, curves, logs and command, as JSON. web/src/types.d.ts describes it.
class DetailsWriter {
 public:
  explicit DetailsWriter(const ReportData& report) : report_(report) {}

  // May be called from several threads.
  std::string json_of(const Row& row, const DetailLimits& limits);

 private:
  std::string command_of(const RunFolder& run, const Row& row);

  const ReportData& report_;
  std::mutex mutex_;
  std::map<uint32_t, LoadedSpecs> specs_;  // by batch
};

}  // namespace onward
