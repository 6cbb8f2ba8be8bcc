#pragma once

#include "report/html/report_data.h"

namespace onward {

// What the page loads first, as JSON: all but each trial's details. web/src/types.d.ts describes it.
std::string overview_json(const ReportData& report);

}  // namespace onward
