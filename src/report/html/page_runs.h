#pragma once

#include "report/html/report_data.h"

namespace onward {

// Writes the overview's keys `sources`, `spans` and `domains`, which come from the runs' journals and specs.
void write_runs(const ReportData& report, json::Writer& out);

// Returns the parameters as text, without those that are null. A JavaScript number would lose their spelling,
// and the last digits of a long integer.
Fields spelled(const Fields& params);

}  // namespace onward
