#pragma once

#include <optional>
#include <string>

#include "base/value.h"

namespace onward {

// Returns a phrase that describes the divergence, if `metrics` have a loss of exactly 0 and a gradient norm
// that is not finite. Hugging Face's Trainer logs a loss that is not finite as 0, so only the norm reveals
// it. The norm alone proves nothing: with fp16 it marks a step that was skipped.
std::optional<std::string> hidden_divergence(const Fields& metrics);

}  // namespace onward
