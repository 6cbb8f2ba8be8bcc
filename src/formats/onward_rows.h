#pragma once

#include "formats/record.h"

namespace onward {

// Adds a record for one row of `onward results --format json`. Returns false if `row` is any other object.
bool read_onward_row(const json::Node& row, ResultsFile& results);

}  // namespace onward
