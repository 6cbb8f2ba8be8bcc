#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onward {

using Strings = std::vector<std::string>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_name_char(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view trim(std::string_view text);
// Returns the text with its ASCII letters in lower case.
std::string lower(std::string_view text);
// Splits at every separator, and keeps empty parts. The result always has at least one part.
std::vector<std::string_view> split(std::string_view text, char separator);
// Splits at runs of white space, and gives no empty parts.
std::vector<std::string_view> split_words(std::string_view text);
// Does the same as split_words, but returns copies.
Strings words_of(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
// Appends the item unless the list has it.
void add_unique(Strings& list, std::string_view item);
// Returns the first of each set of equal items, in their order. Use it for long lists, where add_unique is
// slow.
Strings without_duplicates(const Strings& list);

// Returns whether `word` is one of the space-separated `words`.
bool is_one_of(std::string_view word, std::string_view words);

// Returns nothing unless the whole text is a decimal integer.
std::optional<int64_t> parse_integer(std::string_view text);

// Returns a number such as "1,234".
std::string with_commas(uint64_t number);
// Returns a phrase such as "1 trial" or "1,234 trials".
std::string count_of(uint64_t number, std::string_view noun);

// Removes up to `length` bytes from the start of `rest`, and returns them.
inline std::string_view take_front(std::string_view& rest, size_t length) {
  const std::string_view taken = rest.substr(0, length);
  rest.remove_prefix(taken.size());
  return taken;
}

}  // namespace onward
