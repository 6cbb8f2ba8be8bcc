#pragma once

#include "analysis/row.h"

namespace onward {

// Applies --require: makes each `ok` row that does not meet a requirement `failed`. A requirement is a list
// of metrics that must have a value, or else an expression that must hold. Throws for a name that no row has.
void apply_requirements(const Strings& requirements, std::vector<Row>& rows);

}  // namespace onward
