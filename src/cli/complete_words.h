#pragma once

#include "cli/options.h"

namespace onward {

// The shells' scripts call `onward complete-words` at each Tab, so they never fall behind the option tables.
constexpr std::string_view kCompleteWords = "complete-words";

// What the last of the `words` may become, a line each, with a tab and a description after it. Or the one
// line ":files", which leaves the matter to the shell.
std::string complete_words(std::vector<CommandInfo>& commands, Strings words);

}  // namespace onward
