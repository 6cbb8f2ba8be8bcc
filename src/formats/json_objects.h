#pragma once

#include <functional>
#include <string_view>

#include "base/json.h"
#include "base/text.h"

namespace onward {

// Returns whether a results file should be read as JSON: it starts like JSON, or one of its lines opens an
// object.
bool holds_json(std::string_view text);

// Visits each object of a file that holds one object, an array of them, or one on each line. On a line, a
// printed Python dict counts too. Adds a warning that names `file` for whatever is cut off or malformed.
void for_each_object(std::string_view text, std::string_view file, Strings& warnings,
                     const std::function<void(const json::Node&)>& visit);

}  // namespace onward
