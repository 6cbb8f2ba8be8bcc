#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace onward {

// The choice that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view word, const Strings& choices);

// "Did you mean 'x'?", or else the choices listed after `intro`.
std::string suggest(std::string_view word, const Strings& choices, std::string_view intro);

}  // namespace onward
