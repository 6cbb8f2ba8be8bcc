#pragma once

#include "store/salvage.h"

namespace onward {

// Replaces a damaged journal with what is left of it, and returns what to tell the user. The file `spec` is
// read only if the journal has lost its own record of that.
Strings repair_journal(const RunLayout& layout, const SalvagedJournal& salvaged,
                       const std::optional<std::string>& spec);

}  // namespace onward
