#pragma once

#include "worker/inventory.h"

namespace onward {

// The record of a start in `directory`, with the state of the git repository that holds it, if one does.
RunStarted describe_start(const std::string& directory, const Inventory& inventory, Strings scenarios);

}  // namespace onward
