#pragma once

#include <string>

#include "base/units.h"
#include "base/value.h"
#include "os/file_system.h"

namespace onward {

constexpr uint64_t kLongestMetricsLine = 16 * kMiB;
constexpr size_t kMostMetricNames = 10'000;

// What a trial appended to ONWARD_METRICS.
struct ReportedMetrics {
  Fields last;  // each metric's last sample; nested names are joined with dots
  Value last_step;
  uint64_t malformed_lines = 0;
  uint64_t first_malformed_line = 0;
  bool has_too_many_names = false;
};

// While the file is `growing`, a last line with no line break is not yet counted as malformed.
ReportedMetrics read_metrics_file(os::FileSystem& files, const std::string& path, bool growing);

}  // namespace onward
