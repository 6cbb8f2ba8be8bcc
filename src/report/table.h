#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/value.h"

namespace onward {

struct Column {
  std::string name;
  // Rounded for people, in the unit that the name ends with (_s, _bytes). Anything else keeps its spelling.
  bool is_measure = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
};

// A value as people should read it. It is safe to print.
std::string display_text(const Column& column, const Value& value);

// Given a `width`, it shortens text and then leaves out the last columns, and says so.
std::string as_text(const Table& table, std::optional<size_t> width);
std::string markdown_escaped(std::string_view text);
std::string as_markdown(const Table& table);
std::string as_csv(const Table& table);

// Strict JSON in valid UTF-8, safe to print, on one line.
std::string as_json(const Value& value);

}  // namespace onward
