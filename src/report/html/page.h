#pragma once

#include "report/html/report_data.h"

namespace onward {

// Returns one HTML file that holds all the data that it shows.
std::string report_page(const ReportData& report);

// Returns the same page without data. It fetches its data from the server that it was loaded from.
std::string empty_page();

// Returns the bundled HTML, CSS and JavaScript. web/CMakeLists.txt generates its definition.
const char* page_template();

}  // namespace onward
