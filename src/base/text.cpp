#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace onward {
namespace {

// Edit distance in which swapping two neighbours counts once.
size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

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

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = trim(text)).empty()) {
    const size_t length = std::ranges::find_if(text, is_space) - text.begin();
    words.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return words;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) joined += separator;
    joined += parts[i];
  }
  return joined;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

void add_unique(Strings& list, std::string_view item) {
  if (!contains(list, item)) list.emplace_back(item);
}

bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty() || contains(word, " ")) return false;
  for (size_t at = 0; (at = words.find(word, at)) != std::string_view::npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string with_commas(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string count_of(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::optional<std::string> nearest(std::string_view word, const Strings& choices) {
  constexpr size_t kLongestWord = 80;
  const std::string typed = lower(word.substr(0, kLongestWord));
  std::optional<std::string> best;
  size_t fewest = std::max<size_t>(2, typed.size() / 3 + 2);
  for (const std::string& choice : choices) {
    const std::string known = lower(choice.substr(0, kLongestWord));
    size_t slips = slips_between(typed, known);
    if (slips >= std::max(typed.size(), known.size())) continue;
    const bool abbreviates = typed.starts_with(known) || known.starts_with(typed);
    if (abbreviates && std::min(typed.size(), known.size()) >= 3) slips = std::min<size_t>(slips, 2);
    if (slips < fewest) {
      fewest = slips;
      best = choice;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const Strings& choices, std::string_view intro) {
  constexpr size_t kMostListed = 40;
  if (const auto close = nearest(word, choices)) return fmt::format("Did you mean '{}'?", *close);
  Strings listed = choices;
  if (listed.size() > kMostListed) {
    listed.resize(kMostListed);
    listed.emplace_back("...");
  }
  return fmt::format("{}: {}.", intro, listed.empty() ? "none" : join(listed, ", "));
}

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
