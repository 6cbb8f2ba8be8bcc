#pragma once

#include "report/html/report_data.h"

namespace onward {

// One HTML file that holds all that it shows.
std::string report_page(const ReportData& report);

// The same page with no data, which it asks the address that it came from for.
std::string empty_page();

// Defined by web/CMakeLists.txt.
const char* page_template();

}  // namespace onward
