#pragma once

#include "report/findings.h"

namespace onward {

// The part of the overview that only journals have: `sources`, `spans` and `domains`.
void write_runs(const Findings& findings, json::Writer& out);

// As text, since a JavaScript number keeps neither a spelling nor a long integer. Nulls are left out.
Fields spelled(const Fields& params);

}  // namespace onward
