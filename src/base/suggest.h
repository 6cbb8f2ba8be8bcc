#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace onward {

// Returns the choice of which `word` is most likely a misspelling, if any is close.
std::optional<std::string> nearest(std::string_view word, const Strings& choices);

// Returns the sentence "Did you mean 'x'?", or if no choice is close, `intro` and a list of the choices.
std::string suggest(std::string_view word, const Strings& choices, std::string_view intro);

}  // namespace onward
