#pragma once

#include "report/html/report_data.h"

namespace onward {

// Writes the overview's keys `speedups`, `speedup_note` and `comparison`, which set results against others.
void write_changes(const ReportData& report, json::Writer& out);

}  // namespace onward
