#pragma once

#include "formats/record.h"

namespace onward {

// Adds a record for each run in the JSON of hyperfine 1 or 2. Returns false if the document is not
// hyperfine's, and throws if it is of a later version.
bool read_hyperfine(const json::Node& document, Reading& reading);

}  // namespace onward
