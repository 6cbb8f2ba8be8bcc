#pragma once

#include "cli/options.h"

namespace onward {

// The hidden command that the build calls, so that the man page always matches the flags.
constexpr std::string_view kManPage = "man-page";

// Returns the man page, in roff.
std::string man_page(std::vector<CommandInfo>& commands);

}  // namespace onward
