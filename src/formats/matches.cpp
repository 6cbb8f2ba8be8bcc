#include "formats/matches.h"

#include "base/number.h"
#include "base/text.h"

namespace onward {
namespace {

// Parses a number as it may appear in a sentence: "1,234.5", "12.5,", "93%".
std::optional<double> number_in_prose(std::string_view text) {
  static const Pattern grouped(R"(^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$)");
  text = trim(text);
  text = text.substr(0, text.find_last_not_of(",;.%)]") + 1);
  return contains(text, ",") && grouped.is_in(text) ? parse_number(replace_all(text, ",", ""))
                                                    : parse_number(text);
}

}  // namespace

bool has_step_group(const Pattern& pattern) {
  return pattern.groups() > 1 && pattern.group_named("step") > 0;
}

void add_matches(const std::string& metric, const Pattern& pattern, std::string_view block, uint64_t offset,
                 Samples& samples) {
  const int step_group = has_step_group(pattern) ? pattern.group_named("step") : 0;
  const int named = pattern.group_named("value");
  const int value_group = named > 0 ? named : std::min(pattern.groups(), step_group == 1 ? 2 : 1);
  size_t line_end = 0;
  pattern.for_each_match(block, [&](std::span<const std::string_view> groups) {
    const std::string_view text = groups[value_group];
    if (text.empty()) return;
    // A line is numbered by where it ends, so that the matches of several patterns in one line share a row.
    const auto at = static_cast<size_t>(text.data() - block.data());
    if (at >= line_end) line_end = std::min(block.find('\n', at), block.size());
    samples.begin_line(offset + line_end);
    const double step = step_group > 0 ? number_in_prose(groups[step_group]).value_or(kNoStep) : kNoStep;
    const auto number = number_in_prose(text);
    number ? samples.add(metric, *number, step) : samples.add(metric, Value::text(text), step);
  });
}

}  // namespace onward
