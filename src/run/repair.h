#pragma once

#include "run/journal_repairer.h"
#include "store/salvage.h"

namespace onward {

// Replaces a damaged journal with what is left of it, and returns messages for the user. It throws if a live
// process owns the run. `spare_spec` is called only if the journal has lost its own record of the spec.
Strings repair_journal(const RunLayout& layout, const SalvagedJournal& salvaged,
                       const JournalRepairer::SpareSpec& spare_spec);

}  // namespace onward
