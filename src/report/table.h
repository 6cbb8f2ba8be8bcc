#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/value.h"

namespace onward {

// The name of one column of a Table, and how its values are shown to people.
struct Column {
  std::string name;
  // A measure is aligned right, and its numbers are rounded and given their unit. Other values keep their
  // spelling.
  bool is_measure = false;
  std::string unit;
};

// Values in rows and columns, which can be rendered as text, Markdown or CSV. Each row must have one value
// for each column.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
  std::string heading;  // a line above the table; CSV leaves it out
};

// Returns a table with a row for each entry, and a column for each name in the order of first appearance.
Table table_of(const std::vector<Fields>& entries);

// Returns a value as people should read it. The text is safe to print.
std::string display_text(const Column& column, const Value& value);

// Breaks `text`, which must be printable, into lines between words, and ends it with a newline.
std::string wrapped(std::string_view text, std::optional<size_t> width);
// Renders a table in aligned columns. To fit a `width`, it shortens text and then leaves out the last
// columns, and says so.
std::string as_text(const Table& table, std::optional<size_t> width);
std::string markdown_escaped(std::string_view text);
std::string as_markdown(const Table& table);
// Renders a table as CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string as_csv(const Table& table);

// Renders one column as a JSON object with its `name`, its `type` and its `values`. The type tells a number
// that JSON must write as text, such as NaN, from that text.
std::string column_as_json(const Table& table, size_t column);

// Returns the JSON as valid UTF-8, with the control characters that a terminal would obey escaped.
std::string printable_json(std::string_view given);

}  // namespace onward
