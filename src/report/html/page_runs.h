#pragma once

#include "report/html/report_data.h"

namespace onward {

// The part of the overview that only journals have: `sources`, `spans` and `domains`.
void write_runs(const ReportData& report, json::Writer& out);

// As text, since a JavaScript number keeps neither a spelling nor a long integer. Nulls are left out.
Fields spelled(const Fields& params);

}  // namespace onward
