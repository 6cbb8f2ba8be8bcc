#pragma once

#include "report/findings.h"

namespace onward {

// The part of the overview that only journals have: `sources`, `spans` and `domains`.
void write_runs(const Findings& findings, json::Writer& out);

// A JSON object of spellings, since a JavaScript number keeps neither those nor long integers.
std::string spelled_params(const Fields& params);

}  // namespace onward
