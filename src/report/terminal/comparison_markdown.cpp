#include "report/terminal/comparison_markdown.h"

#include <algorithm>
#include <cmath>

#include "base/unicode.h"
#include "report/labels.h"
#include "report/terminal/comparison_table.h"

namespace onward {
namespace {

// A comment on GitHub holds 65,536 characters. This one has at most three tables and four lists, which leaves
// some thousands for a workflow's own text.
constexpr size_t kMaxTableBytes = 15'000;
constexpr size_t kMaxListBytes = 3'500;
constexpr size_t kMaxOpenRows = 20;
constexpr size_t kMaxFoldedRows = 150;

// Shortens the long texts of a table, so that they do not crowd out its rows.
Table with_short_texts(Table table) {
  constexpr size_t kMaxWidth = 200;
  table.heading = shortened(printable(table.heading), 2 * kMaxWidth);
  for (std::vector<Value>& row : table.rows) {
    for (Value& value : row) {
      const std::string text = printable(value.spelling());
      if (display_width(text) > kMaxWidth) value = Value::text(shortened(text, kMaxWidth));
    }
  }
  return table;
}

// Returns a table of as many of the first differences as fit, and takes those off `rest`.
std::string take_table(const Comparison& comparison, const MetricCatalog& catalog, size_t max_rows,
                       std::span<const Difference* const>& rest) {
  for (size_t rows = std::min(rest.size(), max_rows); rows > 0; rows = rows * 3 / 4) {
    const std::string text =
        as_markdown(with_short_texts(brief_comparison(comparison, rest.first(rows), catalog)));
    if (text.size() > kMaxTableBytes) continue;
    rest = rest.subspan(rows);
    return text + "\n";
  }
  return "";
}

std::string folded_table(const Comparison& comparison, const MetricCatalog& catalog,
                         std::span<const Difference* const> part, std::string_view what) {
  if (part.empty()) return "";
  std::string text = fmt::format("<details><summary>{} {}</summary>\n\n", with_commas(part.size()), what);
  text += take_table(comparison, catalog, kMaxFoldedRows, part);
  if (!part.empty()) {
    text += fmt::format("This leaves out {}, to fit in a comment. `--format csv` lists them all.\n\n",
                        count_of(part.size(), "row"));
  }
  return text + "</details>\n\n";
}

// Returns the lines that fit, each between `start` and `end`, and a count of the rest.
std::string markdown_lines(const Strings& lines, std::string_view start, std::string_view end,
                           std::string_view noun) {
  constexpr size_t kMaxWidth = 600;
  std::string text;
  uint64_t left_out = 0;
  for (const std::string& line : lines) {
    const std::string item =
        fmt::format("{}{}{}", start, markdown_escaped(shortened(printable(line), kMaxWidth)), end);
    if (text.size() + item.size() <= kMaxListBytes) {
      text += item;
    } else {
      ++left_out;
    }
  }
  if (left_out == 0) return text;
  return text +
         fmt::format("{}This leaves out {}, to fit in a comment.{}", start, count_of(left_out, noun), end);
}

std::string_view outcome_of(const Comparison& comparison, const Gate& gate) {
  if (gate.fails(comparison)) return "fail";
  const uint64_t open =
      comparison.count(ChangeVerdict::inconclusive) + comparison.count(ChangeVerdict::removed);
  return open > 0 || !comparison.alerts.empty() ? "are inconclusive" : "pass";
}

}  // namespace

std::string comparison_as_markdown(const Comparison& comparison, const MetricCatalog& catalog,
                                   const Gate& gate) {
  // What fails comes first, and then the largest changes of each verdict, so that the least is left out.
  Differences all = worst_first(comparison);
  std::ranges::stable_sort(all, {}, [&](const Difference* difference) {
    const double size = std::abs(difference->change().value_or(0));
    return std::tuple(!gate.fails(*difference), difference->verdict, std::isnan(size) ? 0 : -size);
  });
  const auto unchanged = std::ranges::find_if(all, [&](const Difference* difference) {
    return is_unchanged(difference) && !gate.fails(*difference);
  });
  std::span<const Difference* const> changed(all.begin(), unchanged);

  std::string text =
      fmt::format("### Benchmarks {}: {}\n\n", outcome_of(comparison, gate), describe_verdicts(comparison));
  text += markdown_lines(comparison.alerts, "> [!CAUTION]\n> **Alert:** ", "\n\n", "alert");
  Strings means;
  for (const OverallChange& overall : comparison.overall) {
    if (overall.all_cells > 1) means.push_back(describe_overall(overall));
  }
  if (!means.empty()) text += markdown_lines(means, "- ", "\n", "geometric mean") + "\n";
  text += take_table(comparison, catalog, kMaxOpenRows, changed);
  text += folded_table(comparison, catalog, changed, "more");
  text += folded_table(comparison, catalog, {unchanged, all.end()}, "unchanged");

  Strings method{describe_method(comparison)};
  for (const std::string& note : comparison.notes) method.push_back("Note: " + note);
  Strings warnings = comparison.source_warnings;
  warnings.insert(warnings.end(), comparison.warnings.begin(), comparison.warnings.end());
  return text + markdown_lines(method, "", "\n", "note") +
         markdown_lines(warnings, "\n> Warning: ", "\n", "warning");
}

}  // namespace onward
