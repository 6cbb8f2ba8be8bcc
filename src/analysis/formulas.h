#pragma once

#include "analysis/row.h"
#include "analysis/warnings.h"

namespace onward {

// One value of --derive: a metric that is computed from a row's parameters and metrics.
struct MetricFormula {
  // Parses NAME=EXPR, and throws if it is malformed. The names in it are checked only against the rows.
  static MetricFormula parse(const std::string& text);

  std::string name;
  Expression expression;
};

// Returns `metrics`, with each one that a formula defines replaced by the names from which it is computed.
Strings inputs_of(const Strings& metrics, const std::vector<MetricFormula>& formulas);

// Adds each formula's metric to the rows, in order, in place of any of the same name. A row that lacks an
// input gets no value. Throws for a name that no row has, unless no row is `ok` yet.
void apply_formulas(const std::vector<MetricFormula>& formulas, std::vector<Row>& rows, Warnings& warnings);

}  // namespace onward
