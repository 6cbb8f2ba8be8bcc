#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/unicode.h"
#include "base/units.h"
#include "os/parallel.h"
#include "report/table.h"

namespace onward {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kMaxCellWidth = 100;
constexpr size_t kNarrowestShortened = 16;

// A table's values as display text, with each column's alignment.
struct Cells {
  explicit Cells(const Table& table) : lines(1), numeric(table.columns.size(), true) {
    for (const Column& column : table.columns) lines[0].push_back(printable(column.name));
    lines.resize(table.rows.size() + 1);
    os::in_parallel(table.rows.size(), [&](size_t row) {
      lines[row + 1].reserve(numeric.size());
      for (size_t i = 0; i < numeric.size(); ++i) {
        lines[row + 1].push_back(display_text(table.columns[i], table.rows[row][i]));
      }
    });
    for (size_t row = 0; row < table.rows.size(); ++row) {
      for (size_t i = 0; i < numeric.size(); ++i) {
        const Value& value = table.rows[row][i];
        const bool is_figure =
            table.columns[i].is_measure && lines[row + 1][i].size() < 2 * kNarrowestShortened;
        numeric[i] =
            numeric[i] && (is_figure || value.is(Value::Kind::number) || value.is(Value::Kind::null));
      }
    }
  }

  std::vector<size_t> widths() const {
    std::vector<size_t> widths(numeric.size());
    for (const Strings& line : lines) {
      for (size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], display_width(line[i]));
    }
    return widths;
  }

  std::string padded(std::string_view text, size_t column, size_t width) const {
    const std::string padding(width - std::min(width, display_width(text)), ' ');
    return numeric[column] ? padding + std::string(text) : std::string(text) + padding;
  }

  std::vector<Strings> lines;  // the header first
  std::vector<bool> numeric;
};

// Narrows `widths` to fit `limit`. It first shortens text and headings, and then drops columns from the right
// by giving them no width. The first measure is the last column to be dropped.
void fit(std::vector<size_t>& widths, const Table& table, const Cells& cells, size_t limit) {
  std::vector<size_t> least(widths.size(), kNarrowestShortened);
  for (const Strings& line : std::span(cells.lines).subspan(1)) {
    for (size_t i = 0; i < least.size(); ++i) {
      least[i] = std::max(least[i], cells.numeric[i] ? display_width(line[i]) : 0);
    }
  }
  const size_t first_measure =
      std::ranges::find_if(table.columns, &Column::is_measure) - table.columns.begin();
  const std::vector<size_t> wanted = widths;
  const auto narrowest = [&](size_t i) {
    return std::min(wanted[i], table.columns[i].is_measure && cells.numeric[i] ? wanted[i] : least[i]);
  };
  size_t total = 0;
  for (size_t i = 0; i < widths.size(); ++i) {
    widths[i] = narrowest(i);
    total += widths[i] > 0 ? widths[i] + kGap : 0;
  }
  const auto leave_out = [&](size_t i) { total -= widths[i] > 0 ? std::exchange(widths[i], 0) + kGap : 0; };
  for (size_t i = widths.size(); i-- > 1 && total > limit + kGap;) {
    if (i != first_measure) leave_out(i);
  }
  if (total > limit + kGap && first_measure > 0 && first_measure < widths.size()) leave_out(first_measure);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t i = 0; i < widths.size() && total < limit + kGap; ++i) {
      if (widths[i] == 0 || widths[i] == wanted[i]) continue;
      ++widths[i];
      ++total;
      has_grown = true;
    }
  }
}

}  // namespace

std::string display_text(const Column& column, const Value& value) {
  if (value.is(Value::Kind::null)) return "";
  if (value.is(Value::Kind::text) && value.spelling().empty()) return "''";
  return column.is_measure && value.is(Value::Kind::number)
             ? printable(format_quantity(value.as_number(), column.unit))
             : printable(value.spelling());
}

std::string wrapped(std::string_view text, std::optional<size_t> width) {
  if (text.empty()) return "";
  if (!width) return std::string(text) + "\n";
  Strings lines{""};
  for (const std::string_view word : split(text, ' ')) {
    if (!lines.back().empty() && display_width(lines.back()) + display_width(word) >= *width) {
      lines.emplace_back();
    }
    lines.back().append(lines.back().empty() ? "" : " ").append(shortened(word, *width));
  }
  return join(lines, "\n") + "\n";
}

std::string as_text(const Table& table, std::optional<size_t> width) {
  const Cells cells(table);
  std::vector<size_t> widths = cells.widths();
  for (size_t& column_width : widths) column_width = std::min(column_width, kMaxCellWidth);
  if (width) fit(widths, table, cells, *width);

  std::string text = wrapped(printable(table.heading), width);
  for (const Strings& line : cells.lines) {
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > 0) {
        text.append(cells.padded(shortened(line[i], widths[i]), i, widths[i])).append(kGap, ' ');
      }
    }
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  Strings left_out;
  for (size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] == 0) left_out.push_back(cells.lines[0][i]);
  }
  if (width && !left_out.empty()) {
    text += shortened("(--format csv also has " + join(left_out, ", "), *width - 1) + ")\n";
  }
  return text;
}

std::string markdown_escaped(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool inside_word =
        i > 0 && i + 1 < text.size() && is_name_char(text[i - 1]) && is_name_char(text[i + 1]);
    if (contains("\\`*[]<>|~&$", text.substr(i, 1)) || (text[i] == '_' && !inside_word)) escaped += '\\';
    escaped += text[i];
  }
  return escaped;
}

std::string as_markdown(const Table& table) {
  Cells cells(table);
  for (Strings& line : cells.lines) std::ranges::transform(line, line.begin(), markdown_escaped);
  std::vector<size_t> widths = cells.widths();
  Strings rule;
  for (size_t i = 0; i < widths.size(); ++i) {
    widths[i] = std::clamp<size_t>(widths[i], 3, kMaxCellWidth);
    rule.push_back(std::string(widths[i] - 1, '-') + (cells.numeric[i] ? ":" : "-"));
  }
  cells.lines.insert(cells.lines.begin() + 1, rule);
  std::string text = table.heading.empty() ? "" : markdown_escaped(printable(table.heading)) + "\n\n";
  for (const Strings& line : cells.lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      text.append("| ").append(cells.padded(line[i], i, widths[i])).append(" ");
    }
    text += "|\n";
  }
  return text;
}

}  // namespace onward
