#pragma once

#include "base/pattern.h"
#include "formats/samples.h"

// Turns the matches of a metric's `regex` into samples.
namespace onward {

// Returns whether the pattern captures a step, in a group (?P<step>...) beside the group of the value.
bool has_step_group(const Pattern& pattern);

// Adds a sample of `metric` for each match in `block`, which holds whole lines and starts `offset` bytes into
// the text. The value is the group named "value", else the group that is not the step, else the whole match.
void add_matches(const std::string& metric, const Pattern& pattern, std::string_view block, uint64_t offset,
                 Samples& samples);

}  // namespace onward
