#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

namespace re2 {
class RE2;
}

namespace onward {

// A regular expression in RE2's syntax, which takes linear time on any text. It matches within one line.
class Pattern {
 public:
  explicit Pattern(std::string_view expression);  // throws if it is malformed

  bool is_in(std::string_view text) const { return first_line(text).has_value(); }
  // The first line of `text` that holds a match.
  std::optional<std::string_view> first_line(std::string_view text) const;

  // Visits each match's first group, or the whole match if the pattern has no group.
  void for_each_capture(std::string_view text, const std::function<void(std::string_view)>& visit) const;
  int groups() const;
  std::string removed_from(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace onward
