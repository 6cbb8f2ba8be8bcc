#include "base/pattern.h"

#include <re2/re2.h>

#include <vector>

#include "base/error.h"

namespace onward {

constexpr std::string_view kMultiLine = "(?m)";

Pattern::Pattern(std::string_view expression) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_nl(true);
  compiled_ = std::make_shared<const RE2>(std::string(kMultiLine).append(expression), options);
  if (compiled_->ok()) return;
  const RE2 as_written(std::string(expression), options);
  throw bad_input("bad pattern '{}': {}. The syntax is RE2's: no look-around, and no back-references.",
                  expression, as_written.error());
}

std::optional<std::string_view> Pattern::first_line(std::string_view text) const {
  re2::StringPiece match;
  if (!compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  const size_t at = match.data() - text.data();
  const size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  return text.substr(start, text.find('\n', at) - start);
}

std::string Pattern::removed_from(std::string_view text) const {
  std::string rest(text);
  RE2::GlobalReplace(&rest, *compiled_, "");
  return rest;
}

void Pattern::for_each_match(std::string_view text,
                             const std::function<void(std::span<const std::string_view>)>& visit) const {
  std::vector<re2::StringPiece> found(groups() + 1);
  std::vector<std::string_view> views(found.size());
  for (size_t at = 0; at <= text.size() && compiled_->Match({text.data(), text.size()}, at, text.size(),
                                                            RE2::UNANCHORED, found.data(), groups() + 1);) {
    for (size_t i = 0; i < found.size(); ++i) views[i] = {found[i].data(), found[i].size()};
    visit(views);
    at = found[0].data() - text.data() + std::max<size_t>(found[0].size(), 1);
  }
}

void Pattern::for_each_capture(std::string_view text,
                               const std::function<void(std::string_view)>& visit) const {
  for_each_match(text, [&](std::span<const std::string_view> found) {
    if (const std::string_view capture = found[std::min(groups(), 1)]; !capture.empty()) visit(capture);
  });
}

int Pattern::group_named(const std::string& name) const {
  const auto& named = compiled_->NamedCapturingGroups();
  return named.contains(name) ? named.at(name) : 0;
}

std::string Pattern::expression() const { return compiled_->pattern().substr(kMultiLine.size()); }

int Pattern::groups() const { return compiled_->NumberOfCapturingGroups(); }

}  // namespace onward
