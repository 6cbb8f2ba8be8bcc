#pragma once

#include "cli/options.h"

namespace onward {

// The hidden command that the shells' scripts call at each Tab, so that completions always match the flags.
constexpr std::string_view kCompleteWords = "complete-words";

// Returns the script that sets up completion in "bash" or "zsh". It throws for any other shell.
std::string_view completion_script(std::string_view shell);

// Returns the completions of the last of `words`, one on each line, with a tab before any description. The
// single line ":files" tells the shell to complete file names itself.
std::string complete_words(std::vector<CommandInfo>& commands, Strings words);

}  // namespace onward
