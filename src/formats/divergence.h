#pragma once

#include <optional>
#include <string>

#include "base/value.h"

namespace onward {

// Hugging Face's Trainer logs a loss that is not finite as 0, and only the gradient's norm gives that away.
// A norm that is not finite says nothing alone: with fp16 it marks a step that was skipped.
// Returns the sign in words, if `metrics` show both.
std::optional<std::string> hidden_divergence(const Fields& metrics);

}  // namespace onward
