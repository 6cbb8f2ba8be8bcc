#include "cli/output.h"

#include <algorithm>

#include "base/unicode.h"
#include "os/terminal.h"
#include "report/results_table.h"

namespace onward {

Option FormatFlag::option() {
  return {"--format", "FORMAT", "table (the default), json, jsonl, csv or markdown", &given_};
}

Format FormatFlag::get() const {
  static const Strings names{"table", "json", "jsonl", "csv", "markdown"};
  const auto found = std::ranges::find(names, given_.value_or("table"));
  if (found == names.end()) {
    throw bad_input("unknown format '{}'. {}", *given_, suggest(*given_, names, "The formats are"));
  }
  return static_cast<Format>(found - names.begin());
}

void print_json(const Value& value) { os::write_out(as_json(value) + "\n"); }

void print_table(const Table& table, Format format) {
  if (format == Format::csv) {
    os::write_out(os::is_terminal(os::Stream::out) ? printable_lines(as_csv(table)) : as_csv(table));
  } else {
    os::write_out(format == Format::markdown ? as_markdown(table)
                                             : as_text(table, os::terminal_width(os::Stream::out)));
  }
}

void print_rows(const std::vector<Row>& rows, Format format) {
  if (format == Format::json || format == Format::jsonl) {
    Strings lines;
    for (const Row& row : rows) lines.push_back(as_json(Value::map(row.to_fields())));
    if (format == Format::json) {
      return os::write_out(lines.empty() ? "[]\n" : "[\n" + join(lines, ",\n") + "\n]\n");
    }
    return os::write_out(lines.empty() ? "" : join(lines, "\n") + "\n");
  }
  if (format == Format::csv) return print_table(full_table(rows), format);
  if (rows.empty()) return;
  const BriefTable brief = brief_table(rows);
  if (!brief.heading.empty()) {
    os::write_out(format == Format::table ? brief.heading + "\n" : markdown_escaped(brief.heading) + "\n\n");
  }
  print_table(brief.table, format);
}

void tell(std::string_view message) { os::write_err(printable_lines(message) + "\n"); }
void tell_note(std::string_view message) { tell(fmt::format("note: {}", message)); }
void tell_warning(std::string_view message) { tell(fmt::format("warning: {}", message)); }
void tell_error(std::string_view message) { tell(fmt::format("error: {}", message)); }

void tell_of_wait(const ProcessId& owner) {
  tell(fmt::format("Waiting for pid {} on {} to end the trials, which may take their grace.", owner.pid,
                   owner.host));
}

void tell_warnings(const Warnings& warnings) {
  for (const std::string& line : warnings.lines()) tell_warning(line);
}

}  // namespace onward
