#include <fmt/core.h>

#include "base/number.h"
#include "base/unicode.h"
#include "report/table.h"

namespace onward {
namespace {

std::string csv_text(std::string text, bool is_always_quoted = false) {
  // The apostrophe makes a spreadsheet take it for text and not for a formula.
  const std::string_view start = trim(text).substr(0, 1);
  if ((!start.empty() && contains("=+-@", start)) || text.starts_with('\t') || text.starts_with('\r')) {
    text.insert(0, "'");
  }
  const bool needs_quotes = is_always_quoted || text.empty() || text.starts_with("# ") ||
                            text.find_first_of(",;\t\"\r\n") != std::string::npos ||
                            trim(text).size() < text.size();
  return needs_quotes ? "\"" + replace_all(text, "\"", "\"\"") + "\"" : text;
}

std::string csv_cell(const Value& value) {
  if (value.is(Value::Kind::null)) return "";
  // Quotes keep the texts 3.1 and 3.10 apart when Onward reads the file again.
  if (value.is(Value::Kind::text)) return csv_text(value.spelling(), spells_number(value.spelling()));
  if (!value.is(Value::Kind::number)) return csv_text(value.to_json());
  return replace_all(value.to_json(), "\"", "");
}

std::string_view type_of(const Table& table, size_t column) {
  std::optional<Value::Kind> kind;
  bool is_whole = !table.columns[column].is_measure;
  for (const std::vector<Value>& row : table.rows) {
    const Value& value = row[column];
    if (value.is(Value::Kind::null)) continue;
    if (!value.is(kind.value_or(value.kind()))) return "any";
    kind = value.kind();
    is_whole = is_whole && kind == Value::Kind::number && parse_integer(value.spelling()).has_value();
  }
  if (kind == Value::Kind::number) return is_whole ? "integer" : "number";
  if (!kind && table.columns[column].is_measure) return "number";
  return kind == Value::Kind::boolean ? "boolean" : kind == Value::Kind::text ? "text" : "any";
}

}  // namespace

std::string column_as_json(const Table& table, size_t column) {
  std::string text;
  json::Writer out(text);
  out.begin_object()
      .key("name")
      .string(table.columns[column].name)
      .key("type")
      .string(type_of(table, column));
  out.key("values").begin_array();
  for (const std::vector<Value>& row : table.rows) row[column].write_json(out);
  out.end_array().end_object();
  return text;
}

std::string as_csv(const Table& table) {
  Strings cells;
  for (const Column& column : table.columns) cells.push_back(csv_text(column.name));
  std::string text = join(cells, ",") + "\n";
  for (const std::vector<Value>& row : table.rows) {
    cells.clear();
    for (const Value& value : row) cells.push_back(csv_cell(value));
    text.append(join(cells, ",")).append("\n");
  }
  return valid_utf8(text);
}

Table table_of(const std::vector<Fields>& entries) {
  Table table;
  std::unordered_map<std::string_view, size_t> positions;
  for (const Fields& entry : entries) {
    std::vector<Value>& row = table.rows.emplace_back();
    for (const auto& [name, value] : entry) {
      const auto [position, is_new] = positions.emplace(name, table.columns.size());
      if (is_new) table.columns.push_back({name});
      row.resize(table.columns.size());
      row[position->second] = value;
    }
  }
  for (std::vector<Value>& row : table.rows) row.resize(table.columns.size());
  return table;
}

std::string printable_json(std::string_view given) {
  std::string json = valid_utf8(given);
  // JSON lets the C1 control characters stand bare, but a terminal obeys them.
  for (size_t at = 0; (at = json.find('\xC2', at)) != std::string::npos; ++at) {
    const auto code = static_cast<unsigned char>(json[at + 1]);
    if (code < 0xA0) json.replace(at, 2, fmt::format("\\u{:04x}", code));
  }
  return json;
}

}  // namespace onward
