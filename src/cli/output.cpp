#include "cli/output.h"

#include <algorithm>

#include "base/suggest.h"
#include "base/unicode.h"
#include "os/parallel.h"
#include "os/terminal.h"
#include "report/terminal/results_table.h"
#include "store/worker_watch.h"

namespace onward {
namespace {

// A message names its subject at the start and its cause at the end, so the middle is what goes.
std::string without_middle(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  return fmt::format("{} [{} bytes left out] {}", valid_utf8(text.substr(0, max_bytes / 2)),
                     with_commas(text.size() - max_bytes),
                     valid_utf8(text.substr(text.size() - max_bytes / 2)));
}

// Any message may quote the user's input, which can be of any length.
std::string abridged(std::string_view message) {
  constexpr size_t kMaxLineBytes = 2'000;
  constexpr size_t kMaxMessageBytes = 20'000;
  Strings lines;
  for (const std::string_view line : split(message, '\n')) {
    lines.push_back(without_middle(line, kMaxLineBytes));
  }
  return without_middle(join(lines, "\n"), kMaxMessageBytes);
}

}  // namespace

FormatFlag FormatFlag::with_junit() {
  FormatFlag flag;
  flag.names_.emplace_back("junit");
  return flag;
}

Option FormatFlag::option() {
  return {"--format", "FORMAT",
          fmt::format("table (the default), {} or {}", join({names_.begin() + 1, names_.end() - 1}, ", "),
                      names_.back()),
          &given_, join(names_, " ")};
}

Format FormatFlag::get() const {
  const auto found = std::ranges::find(names_, given_.value_or("table"));
  if (found == names_.end()) {
    throw bad_input("unknown format '{}'. {}", *given_, suggest(*given_, names_, "The formats are"));
  }
  return static_cast<Format>(found - names_.begin());
}

void print_json(const Value& value) { os::write_out(printable_json(value.to_json()) + "\n"); }

void print_table(const Table& table, Format format) {
  if (is_json(format)) {
    const auto row_as_json = [&](size_t row) {
      Fields fields;
      for (size_t i = 0; i < table.columns.size(); ++i) {
        fields.push_back({table.columns[i].name, table.rows[row][i]});
      }
      return to_json(fields);
    };
    print_json_list(table.rows.size(), row_as_json, format);
  } else if (format == Format::columns) {
    print_json_list(
        table.columns.size(), [&](size_t i) { return column_as_json(table, i); }, Format::json);
  } else if (format == Format::csv) {
    os::write_out(os::is_terminal(os::Stream::out) ? printable_lines(as_csv(table)) : as_csv(table));
  } else {
    os::write_out(format == Format::markdown ? as_markdown(table)
                                             : as_text(table, os::terminal_width(os::Stream::out)));
  }
}

void print_json_list(size_t count, const std::function<std::string(size_t)>& item, Format format) {
  constexpr size_t kItemsInPart = 256;
  const bool is_array = format == Format::json;
  if (is_array) os::write_out(count == 0 ? "[" : "[\n");
  Strings parts(64);
  for (size_t first = 0; first < count; first += parts.size() * kItemsInPart) {
    parts.resize(std::min(parts.size(), (count - first + kItemsInPart - 1) / kItemsInPart));
    os::in_parallel(parts.size(), [&](size_t part) {
      std::string text;
      const size_t start = first + part * kItemsInPart;
      for (size_t i = start; i < std::min(count, start + kItemsInPart); ++i) {
        text.append(item(i)).append(is_array && i + 1 < count ? ",\n" : "\n");
      }
      parts[part] = printable_json(text);
    });
    for (const std::string& part : parts) os::write_out(part);
  }
  if (is_array) os::write_out("]\n");
}

void print_records(const std::vector<Fields>& records, Format format) {
  if (is_json(format)) {
    print_json_list(
        records.size(), [&](size_t i) { return to_json(records[i]); }, format);
  } else if (!records.empty() || format == Format::columns) {
    print_table(table_of(records), format);
  }
}

void print_rows(const std::vector<Row>& rows, Format format, const MetricCatalog& catalog) {
  if (is_json(format)) {
    return print_json_list(
        rows.size(), [&](size_t i) { return to_json(rows[i].to_fields()); }, format);
  }
  if (is_flat(format)) return print_table(full_table(rows), format);
  if (!rows.empty()) print_table(brief_table(rows, catalog), format);
}

void print_message(std::string_view message) { os::write_err(printable_lines(message) + "\n"); }
void print_note(std::string_view message) { print_message("note: " + abridged(message)); }
void print_warning(std::string_view message) { print_message("warning: " + abridged(message)); }
void print_error(std::string_view message) { print_message("error: " + abridged(message)); }

void confirm(std::string_view question) {
  if (!os::is_terminal(os::Stream::in) || !os::is_terminal(os::Stream::err)) return;
  os::write_err(std::string(question) + " [y/N] ");
  if (!is_one_of(lower(trim(os::read_line())), "y yes")) {
    throw bad_input("declined, so nothing was run or changed.");
  }
}

void print_waiting_for_owner(const ProcessId& owner) {
  print_message(fmt::format("Waiting for pid {} on {} to end the trials, which may first save a checkpoint.",
                            owner.pid, owner.host));
}

void print_owner_is_silent(const ProcessId& owner) {
  print_message(fmt::format("The run belongs to pid {} on {}, which is silent. Taking over if that lasts {}.",
                            owner.pid, owner.host, format_span(kHeartbeatTimeout)));
}

void print_warnings(const Strings& lines) {
  for (const std::string& line : lines) print_warning(line);
}

}  // namespace onward
