#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analysis/figures.h"
#include "analysis/metric_catalog.h"
#include "analysis/row.h"
#include "base/process_id.h"
#include "cli/options.h"
#include "report/table.h"

// Data goes to stdout, and messages to stderr.
namespace onward {

enum class Format { table, json, jsonl, csv, markdown };

constexpr bool is_json(Format format) { return format == Format::json || format == Format::jsonl; }

class FormatFlag {
 public:
  Option option();
  Format get() const;
  bool is_json() const { return onward::is_json(get()); }

 private:
  std::optional<std::string> given_;
};

void print_json(const Value& value);
void print_table(const Table& table, Format format);  // in any but the two JSON formats
// `item` is called from several threads.
void print_json_list(size_t count, const std::function<std::string(size_t)>& item, Format format);
void print_rows(const std::vector<Row>& rows, Format format, const MetricCatalog& catalog);

// All are safe for any text.
void print_message(std::string_view message);
void print_note(std::string_view message);
void print_warning(std::string_view message);
void print_error(std::string_view message);
void print_warnings(const Strings& lines);
// On a terminal, throws unless the user says yes.
void confirm(std::string_view question);
void tell_of_wait(const ProcessId& owner);
void tell_of_silence(const ProcessId& owner);

}  // namespace onward
