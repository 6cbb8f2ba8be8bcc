#pragma once

#include <span>

#include "core/ledger.h"
#include "core/messages.h"
#include "core/pilot.h"
#include "core/state.h"

// Turns what is learnt of a worker into events. Reports that were observed before change nothing.
namespace onward {

void observe_reports(Ledger& ledger, uint32_t worker, std::span<const Report> reports);

// Call it only once all of the worker's reports have been observed.
void observe_death(Ledger& ledger, uint32_t worker, Timestamp last_sign, const Ending& ending);

}  // namespace onward
