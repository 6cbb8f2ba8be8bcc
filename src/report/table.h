#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/value.h"

namespace onward {

struct Column {
  std::string name;
  // Aligned right, and a number is rounded for people. Anything else keeps its spelling.
  bool is_measure = false;
  std::string unit;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
  std::string heading;  // for people; CSV has none
};

// A column for each name, in the order in which they first appear.
Table table_of(const std::vector<Fields>& entries);

// A value as people should read it. It is safe to print.
std::string display_text(const Column& column, const Value& value);

// Whole lines, broken between words. `text` is printable.
std::string wrapped(std::string_view text, std::optional<size_t> width);
// Given a `width`, it shortens text and then leaves out the last columns, and says so.
std::string as_text(const Table& table, std::optional<size_t> width);
std::string markdown_escaped(std::string_view text);
std::string as_markdown(const Table& table);
std::string as_csv(const Table& table);

// Makes JSON valid UTF-8, and safe to print.
std::string printable_json(std::string_view given);

}  // namespace onward
