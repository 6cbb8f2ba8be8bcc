#pragma once

#include "analysis/history.h"

namespace onward {

// Writes the object that the History view draws. web/src/types.d.ts describes it.
void write_run_history(const History& history, json::Writer& out);

}  // namespace onward
