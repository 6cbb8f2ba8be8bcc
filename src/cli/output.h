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

// What commands print with. Data goes to standard output, and messages go to standard error.
namespace onward {

enum class Format { table, json, jsonl, csv, markdown, columns, junit };

constexpr bool is_json(Format format) { return format == Format::json || format == Format::jsonl; }

// Returns whether the format is a table for programs, with every field in full.
constexpr bool is_flat(Format format) { return format == Format::csv || format == Format::columns; }

// The --format flag, whose default is `table`. A command keeps one as a member, and lists its option.
class FormatFlag {
 public:
  // Returns a flag that also takes `junit`, for a command whose results are verdicts.
  static FormatFlag with_junit();

  Option option();
  // Returns the chosen format, and throws if its name is unknown.
  Format get() const;
  bool is_json() const { return onward::is_json(get()); }

 private:
  std::optional<std::string> given_;
  Strings names_{"table", "json", "jsonl", "csv", "markdown", "columns"};  // in the order of Format
};

void print_json(const Value& value);
// Prints a table in any format. In JSON, each row is an object.
void print_table(const Table& table, Format format);
// Prints `count` JSON texts as an array, or one on each line for jsonl. It calls `item` from several threads.
void print_json_list(size_t count, const std::function<std::string(size_t)>& item, Format format);
// Prints records as JSON objects, or as a table with a column for each name.
void print_records(const std::vector<Fields>& records, Format format);
// Prints trials' rows: in full for JSON and CSV, and in brief for people.
void print_rows(const std::vector<Row>& rows, Format format, const MetricCatalog& catalog);

// These print a line on standard error, the last three after "note:", "warning:" or "error:". They escape
// control characters, so any text is safe.
void print_message(std::string_view message);
void print_note(std::string_view message);
void print_warning(std::string_view message);
void print_error(std::string_view message);
void print_warnings(const Strings& lines);
// Asks a question, and throws unless the user says yes. With no terminal it asks nothing, and returns.
void confirm(std::string_view question);
// Says that the command is waiting for the coordinator `owner` to end its trials.
void print_waiting_for_owner(const ProcessId& owner);
// Says that the coordinator `owner` has no heartbeat, and will be replaced if that lasts.
void print_owner_is_silent(const ProcessId& owner);

}  // namespace onward
