#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace onward {

// A compiled regular expression in RE2's syntax, which takes linear time on any text. A match never spans
// lines, and ^ and $ match at each line. Copies are cheap, and any thread may call it.
class Pattern {
 public:
  // Throws if the expression is malformed.
  explicit Pattern(std::string_view expression);

  bool is_in(std::string_view text) const { return first_line(text).has_value(); }
  // Returns the first line of `text` that holds a match.
  std::optional<std::string_view> first_line(std::string_view text) const;

  // Visits each match's first group, or the whole match if the pattern has no group. Empty ones are skipped.
  void for_each_capture(std::string_view text, const std::function<void(std::string_view)>& visit) const;
  // Visits the groups of each match. Group 0 is the whole match, and a group that took no part is empty.
  void for_each_match(std::string_view text,
                      const std::function<void(std::span<const std::string_view>)>& visit) const;
  // Returns the number of the group (?P<name>...), or 0 if there is none.
  int group_named(const std::string& name) const;
  std::string expression() const;
  // Returns the number of capturing groups.
  int groups() const;
  // Returns the text with every match removed.
  std::string removed_from(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace onward
