#include "formats/readers.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/name_index.h"
#include "base/unicode.h"
#include "formats/distinct_cells.h"
#include "formats/json_objects.h"
#include "formats/json_rows.h"
#include "formats/onward_rows.h"
#include "formats/plain_table.h"
#include "formats/results_format.h"
#include "formats/results_table.h"
#include "formats/tensorboard_events.h"
#include "os/file_system.h"

namespace onward {
namespace {

// These two try the reader of `format`, or each reader in turn if `format` is empty. They return whether one
// accepted the input.
bool read_tool_object(const json::Node& object, std::string_view file, std::string_view format,
                      ResultsFile& results) {
  try {
    return std::ranges::any_of(tool_formats(), [&](const ResultsFormat* tool) {
      return tool->read_object && (format.empty() || format == tool->name) &&
             tool->read_object(object, results);
    });
  } catch (const Error& error) {
    throw bad_input("{}: {}", file, error.what());
  }
}

bool read_tool_text(std::string_view text, std::string_view file, std::string_view format,
                    ResultsFile& results) {
  return std::ranges::any_of(tool_formats(), [&](const ResultsFormat* tool) {
    return tool->read_text && (format.empty() || format == tool->name) &&
           tool->read_text(text, file, results);
  });
}

bool names_table_column(const NamedColumns& named) {
  for (const ResultsFormat* tool : tool_formats()) {
    for (const std::string_view prefix : split_words(tool->table_prefixes)) {
      const auto has_prefix = [&](const std::string& name) { return name.starts_with(prefix); };
      if (std::ranges::any_of(named.metrics, has_prefix) || std::ranges::any_of(named.params, has_prefix)) {
        return true;
      }
    }
  }
  return false;
}

const ResultsFormat* tool_format_named(std::string_view name) {
  const auto formats = tool_formats();
  const auto found = std::ranges::find(formats, name, &ResultsFormat::name);
  return found == formats.end() ? nullptr : *found;
}

Error no_rows(std::string_view file) { return bad_input("{} has column names but no rows.", file); }

Error summary_as_source(std::string_view file) {
  return bad_input(
      "{} is from 'onward summary', which has statistics and no trials. Save 'onward results' instead.",
      file);
}

// Adds the samples of a file's benchmarks to one trial. Each name starts with the values of the parameters in
// which the benchmarks differ. The `plain` samples take the place of any of the same names.
void merge_records(const ResultsFile& results, const Samples& plain, Record& trial) {
  if (results.records.empty()) return;
  std::set<std::string> varying;
  // A record that failed may not know all its parameters.
  const auto first_ok = std::ranges::find(results.records, Status::ok, &Record::status);
  const FieldIndex first_params(
      (first_ok == results.records.end() ? results.records.front() : *first_ok).params);
  for (const Record& record : results.records) {
    for (const auto& [name, value] : record.params) {
      const Value* first = first_params.find(name);
      if (!first || first->canonical() != value.canonical()) varying.insert(name);
    }
  }
  std::set<std::string> seen;
  Samples merged;
  for (const Record& record : results.records) {
    std::string prefix;
    for (const auto& [name, value] : record.params) {
      prefix += varying.contains(name) ? value.spelling() + "." : "";
    }
    if (record.status == Status::ok) {
      merged.append(record.samples, prefix, !seen.insert(prefix).second);
    }
    for (const std::string& reason : record.throttling) add_unique(trial.throttling, reason);
  }
  merged.replace_from(plain);
  trial.samples.append(merged);
}

void collect_objects(std::string_view text, std::string_view file, std::string_view format,
                     ResultsFile& results, Record& trial) {
  bool has_object = false;
  for_each_object(text, file, results.warnings, [&](const json::Node& object) {
    has_object = true;
    if (read_tool_object(object, file, format, results) || tool_format_named(format)) return;
    trial.samples.add_line(object);
    if (const std::string list = format.empty() ? list_of_benchmarks_in(object) : ""; !list.empty()) {
      add_unique(results.warnings,
                 fmt::format("{} is JSON in a shape that Onward does not know, so the items of its list '{}' "
                             "count as samples of one thing. If that is right, add 'format: json'.",
                             file, list));
    }
  });
  if (!has_object && !tool_format_named(format) && results.warnings.empty()) {
    results.warnings.push_back(fmt::format("{} holds no JSON object.", file));
  }
}

}  // namespace

Strings format_names() {
  Strings names{std::string(kJsonFormat), std::string(kCsvFormat)};
  for (const ResultsFormat* tool : tool_formats()) names.emplace_back(tool->name);
  names.emplace_back(kTensorBoardFormat);
  return names;
}

Error too_large(const std::string& path) {
  return bad_input("{} is larger than the limit of {} MiB.", os::short_path(path),
                   kMaxResultsFileBytes / kMiB);
}

std::string read_results_text(const std::string& path) {
  if (os::disk().size(path) > kMaxResultsFileBytes) throw too_large(path);
  const auto bytes = os::disk().read(path, 0, kMaxResultsFileBytes);
  if (!bytes) throw bad_input("there is no file {}.", os::short_path(path));
  return decode_text_file(*bytes, os::short_path(path));
}

ResultsFile read_results_file(std::string_view text, std::string_view file, const NamedColumns& named) {
  ResultsFile results{.named = named};
  std::optional<CsvTable> table;
  const bool is_tools_text = read_tool_text(text, file, "", results);
  if (!is_tools_text && (trim(text).starts_with("```") || trim(text).starts_with("~~~"))) {
    throw bad_input("{} starts with a Markdown fence. Keep only the lines between the two fences.", file);
  }
  if (!is_tools_text && !holds_json(text)) {
    table = parse_results_table(text, file, results);
    if (contains(table->columns, "statuses.ok")) throw summary_as_source(file);
  } else if (!is_tools_text) {
    JsonRows rows;
    const std::string_view format = names_table_column(named) ? kJsonFormat : "";
    for_each_object(text, file, results.warnings, [&](const json::Node& object) {
      if (read_onward_row(object, results) || read_tool_object(object, file, format, results)) return;
      if (object.find("statuses") && object.find("params") && object.find("metrics")) {
        throw summary_as_source(file);
      }
      rows.add(object);
    });
    if (results.records.empty()) {
      table = rows.take(file, named.metrics);
    } else if (rows.size() > 0) {
      results.warnings.push_back(
          fmt::format("{}: left out {} of another kind than the rest.", file, count_of(rows.size(), "line")));
    }
  }
  keep_cells_apart(results);
  for (std::string& warning : results.sparse_row_warnings) warning = fmt::format("{}: {}", file, warning);
  if (table && !table->rows.empty()) {
    results.notes = table->notes;
    read_plain_table(std::move(*table), named, file, results);
  }
  if (!results.records.empty()) return results;
  if (!results.warnings.empty()) throw bad_input("{}", results.warnings.front());
  throw table && !table->columns.empty() ? no_rows(file) : bad_input("{} holds no results.", file);
}

Strings collect_file(std::string_view text, std::string_view file, std::string_view format, Record& trial) {
  if (trim(text).empty()) return {fmt::format("{} is empty.", file)};
  ResultsFile results;
  const ResultsFormat* tool = tool_format_named(format);
  if (format.empty() ? holds_json(text) : format == kJsonFormat || (tool && tool->read_object)) {
    collect_objects(text, file, format, results, trial);
  } else if (!read_tool_text(text, file, format, results) && !tool) {
    const CsvTable table = parse_results_table(text, file, results);
    if (table.rows.empty()) results.warnings.emplace_back(no_rows(file).what());
    add_columns(table, trial.samples);
  }
  if (tool && results.records.empty() && results.warnings.empty()) {
    throw bad_input("{} holds no results in the format {}.{}{}", file, format,
                    tool->advice.empty() ? "" : " ", tool->advice);
  }
  keep_cells_apart(results);
  merge_records(results, format.empty() ? results.plain_samples : Samples(), trial);
  for (const std::string& warning : results.sparse_row_warnings) {
    results.warnings.push_back(fmt::format("{}: {}", file, warning));
  }
  if (const auto failed = std::ranges::find_if(results.records, is_bad_ending, &Record::status);
      failed != results.records.end()) {
    results.warnings.push_back(fmt::format("{} has a benchmark that failed, and is left out: {}: {}.", file,
                                           describe_params(failed->params), failed->evidence));
  }
  return results.warnings;
}

}  // namespace onward
