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
std::string lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);
Strings words_of(std::string_view text);  // the same, as copies
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
void add_unique(Strings& list, std::string_view item);
// Keeps the first of equal items, in their order. For long lists, where add_unique would be slow.
Strings without_duplicates(const Strings& list);

// Whether `word` is one of the space-separated `words`.
bool is_one_of(std::string_view word, std::string_view words);

// The whole text as a decimal integer, or nothing.
std::optional<int64_t> parse_integer(std::string_view text);

// "1,234" and "1,234 trials".
std::string with_commas(uint64_t number);
std::string count_of(uint64_t number, std::string_view noun);

// Removes up to `length` bytes from the start of `rest`, and returns them.
inline std::string_view take_front(std::string_view& rest, size_t length) {
  const std::string_view taken = rest.substr(0, length);
  rest.remove_prefix(taken.size());
  return taken;
}

}  // namespace onward
