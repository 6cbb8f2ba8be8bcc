#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace onward {

// Quoting for bash and its like, left out where a word needs none.

bool is_plain_word(std::string_view word);

std::string single_quoted(std::string_view word);

std::string shell_quote(std::string_view word);

std::string shell_join(const Strings& words);

}  // namespace onward
