#pragma once

#include <functional>

#include "analysis/trial_rows.h"

// --where and --redo.
namespace onward {

// Over the given parameters, the fields of a row, and the metrics that any of `rows` has.
Expression row_expression(std::string_view flag, const std::string& text, Strings parameters,
                          const std::vector<Row>& rows);

// Judges the trials of `spec` by how they stand in `run` now, and keeps to that answer.
std::function<bool(const PlannedTrial&)> trial_filter(std::string_view flag, const std::string& text,
                                                      const Spec& spec, const RunFolder& run);

}  // namespace onward
