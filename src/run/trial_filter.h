#pragma once

#include <functional>

#include "analysis/trial_rows.h"

// Evaluates the expressions of --where and --redo.
namespace onward {

// Parses an expression that may use the given parameters, the fields of a row, and any metric of `rows`.
// Throws an error that names `flag` if it uses another name.
Expression row_expression(std::string_view flag, const std::string& text, Strings parameters,
                          const std::vector<Row>& rows);

// Returns the test of whether a trial matches. It goes by how the trials stand in `run` now, so its answers
// do not change as the run goes on.
std::function<bool(const PlannedTrial&)> trial_filter(std::string_view flag, const std::string& text,
                                                      const Spec& spec, const RunFolder& run);

}  // namespace onward
