#pragma once

#include "cli/options.h"

namespace onward {

// The build calls `onward man-page`, so the page never falls behind the option tables.
constexpr std::string_view kManPage = "man-page";

std::string man_page(std::vector<CommandInfo>& commands);

}  // namespace onward
