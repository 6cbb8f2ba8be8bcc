#pragma once

#include "analysis/metric_history.h"

namespace onward {

// Returns a warning if `part` is a PBT clone with changed parameters whose curve nonetheless equals its
// donor's. The script then most likely restored the donor's values together with the optimizer. It reads the
// files of one more attempt of the donor.
std::optional<std::string> unchanged_clone_warning(const RunFolder& run, const MetricHistory::Part& part,
                                                   const AnalysisKeys& keys);

}  // namespace onward
