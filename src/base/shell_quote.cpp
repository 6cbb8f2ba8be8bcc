#include "base/shell_quote.h"

#include <fmt/core.h>

#include <algorithm>

namespace onward {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

// Bash's $'...', which keeps a word with control characters on one harmless line.
std::string escape_quoted(std::string_view word) {
  std::string quoted = "$'";
  for (const char c : word) {
    if (c == '\n') {
      quoted += "\\n";
    } else if (is_control(c)) {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      if (c == '\\' || c == '\'') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + "'";
}

}  // namespace

bool is_plain_word(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    return is_name_char(c) || contains("./-:", {&c, 1});
  });
}

std::string single_quoted(std::string_view word) { return "'" + replace_all(word, "'", "'\\''") + "'"; }

std::string shell_quote(std::string_view word) {
  const auto harmless = [](char c) { return is_name_char(c) || contains("./-:=,+@%", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, harmless)) return std::string(word);
  return std::ranges::any_of(word, is_control) ? escape_quoted(word) : single_quoted(word);
}

std::string shell_join(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

}  // namespace onward
