#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

// Quotes words for bash and similar shells.
namespace onward {

// Returns whether the word is not empty, and has only letters, digits and the characters _ . / - and :.
bool is_plain_word(std::string_view word);

// Returns the word in single quotes, even if it needs none.
std::string single_quoted(std::string_view word);

// Returns the word in quotes only if it needs them. Control characters are written with bash's $'...'.
std::string shell_quote(std::string_view word);

// Returns a command line that a shell would split into exactly these words.
std::string shell_join(const Strings& words);

}  // namespace onward
