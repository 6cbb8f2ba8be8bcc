#pragma once

#include "report/html/report_data.h"

namespace onward {

// Returns the JSON that the page loads first, which is everything but each trial's details.
// web/src/types.d.ts describes it.
std::string overview_json(const ReportData& report);

}  // namespace onward
