#pragma once

#include "report/html/report_data.h"

namespace onward {

// Writes the overview's key `services`, which has each start of a service with its log and its trials.
void write_services(const ReportData& report, json::Writer& out);

}  // namespace onward
