#include "formats/readers.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/name_index.h"
#include "base/unicode.h"
#include "formats/benchmark_files.h"
#include "formats/dict_lines.h"
#include "formats/gpu_use.h"
#include "formats/hyperfine.h"
#include "formats/json_rows.h"
#include "formats/nvidia_smi.h"
#include "os/file_system.h"

namespace onward {
namespace {

using ObjectVisitor = std::function<void(const json::Node&)>;

// From the first line that opens an object, since a tool's output may start with a banner.
std::string_view json_part(std::string_view text) {
  const std::string_view start = trim(text);
  if (start.starts_with('{') ||
      (start.starts_with('[') && contains("{[]", trim(start.substr(1)).substr(0, 1)))) {
    return start;
  }
  const size_t at = text.find("\n{");
  return at == std::string_view::npos ? "" : text.substr(at + 1);
}

// One object, an array of them, or one on each line.
void for_each_object(std::string_view text, std::string_view file, Strings& warnings,
                     const ObjectVisitor& visit) {
  json::Document document;
  std::string_view part = json_part(text);
  // Indented objects, one after another, with any output between them.
  for (const json::Node* next = nullptr;
       part.starts_with("{\n") && (next = document.parse(part.substr(0, part.find("\n}") + 2)));) {
    visit(*next);
    part = json_part(part.substr(part.find("\n}") + 2));
    if (part.empty()) return;
  }
  const json::Node* root = document.parse(part);
  if (root && root->kind == json::Kind::object) return visit(*root);
  if (root) {
    uint64_t others = 0;
    for (const json::Node& item : *root) item.kind == json::Kind::object ? visit(item) : void(++others);
    if (others == 0) return;
    warnings.push_back(fmt::format("{}: left out {} of the array, since only an object names its values.",
                                   file, count_of(others, "item")));
    return;
  }
  // The lines of a document that is cut off may look like objects, but are not its records.
  if (part.starts_with('[') || trim(part.substr(0, part.find('\n'))) == "{") {
    return warnings.push_back(
        fmt::format("{} is cut off or is not valid JSON, so nothing is read from it.", file));
  }
  DictLineParser parser;
  uint64_t number = 0;
  uint64_t malformed = 0;
  uint64_t first_malformed = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (const json::Node* object = parser.parse(line)) {
      visit(*object);
    } else if (trim(line).starts_with('{') && malformed++ == 0) {
      first_malformed = number;
    }
  }
  if (malformed == 0) return;
  warnings.push_back(
      fmt::format("{}:{}: this line is cut off or malformed, and is left out{}.", file, first_malformed,
                  malformed > 1 ? fmt::format(", with {} more", with_commas(malformed - 1)) : ""));
}

// Tries the reader of `format`, or with none each in turn.
bool read_known_object(const json::Node& object, std::string_view file, std::optional<FileFormat> format,
                       Reading& reading) {
  constexpr std::array kReaders{std::pair(FileFormat::pytorch_xla, &read_pytorch_xla),
                                std::pair(FileFormat::hyperfine, &read_hyperfine),
                                std::pair(FileFormat::google_benchmark, &read_google_benchmark),
                                std::pair(FileFormat::pytest_benchmark, &read_pytest_benchmark),
                                std::pair(FileFormat::hf_trainer, &read_hf_trainer)};
  try {
    return std::ranges::any_of(kReaders, [&](const auto& reader) {
      return format.value_or(reader.first) == reader.first && reader.second(object, reading);
    });
  } catch (const Error& error) {
    throw bad_input("{}: {}", file, error.what());
  }
}

Error summary_as_source(std::string_view file) {
  return bad_input(
      "{} is from 'onward summary', which has statistics and no trials. Save 'onward results' instead.",
      file);
}

// Whole files often lack their last line break too, so it takes a number that is much shorter than those
// above it.
bool ends_in_half_a_number(const CsvTable& table) {
  if (table.rows.size() < 2 || !table.rows.back().cells.back().is(Value::Kind::number)) return false;
  const size_t length = table.rows.back().cells.back().spelling().size();
  return std::all_of(table.rows.begin(), table.rows.end() - 1,
                     [&](const CsvRow& row) { return row.cells.back().spelling().size() >= length + 2; });
}

// GNU parallel's --joblog has tabs and no quoting, so its last column, the command, may hold tabs and quotes.
std::string with_quoted_commands(std::string_view joblog) {
  constexpr int kColumnsBeforeCommand = 8;
  std::string text;
  for (std::string_view line : split(joblog, '\n')) {
    int columns = 0;
    for (; columns < kColumnsBeforeCommand && contains(line, "\t"); ++columns)
      text += take_front(line, line.find('\t') + 1);
    text += columns == kColumnsBeforeCommand ? "\"" + replace_all(line, "\"", "\"\"") + "\"\n"
                                             : std::string(line) + "\n";
  }
  return text;
}

// The table, unless it was nvidia-smi's and has been read.
std::optional<CsvTable> read_table(std::string_view text, std::string_view file,
                                   std::optional<FileFormat> format, Reading& reading) {
  const bool is_joblog =
      text.starts_with("Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n");
  CsvTable table = read_csv(is_joblog ? with_quoted_commands(text) : text, file, BadRows::left_out);
  if (is_joblog) reading.units["JobRuntime"] = "s";
  if (const size_t count = table.bad_rows.size(); count > 0) {
    reading.warnings.push_back(
        fmt::format("{} It is left out{}.", table.bad_rows.front(),
                    count > 1 ? fmt::format(", with {} more", with_commas(count - 1)) : ""));
  }
  if (format ? format == FileFormat::csv : !is_nvidia_smi(table.columns)) {
    if (!text.ends_with('\n') && table.bad_rows.empty() && ends_in_half_a_number(table)) {
      table.rows.back().cells.back() = {};
      reading.warnings.push_back(fmt::format("{}:{}: the line looks cut off, so its last value is left out.",
                                             file, table.rows.back().line));
    }
    return table;
  }
  read_nvidia_smi(table, !text.ends_with('\n') && table.bad_rows.empty(), file, reading);
  return std::nullopt;
}

// The benchmarks of one file are told apart by the values of the parameters in which they differ.
void merge_records(const Reading& reading, Record& trial) {
  if (reading.records.empty()) return;
  std::set<std::string> varying;
  const FieldIndex first_params(reading.records.front().params);
  for (const Record& record : reading.records) {
    for (const auto& [name, value] : record.params) {
      const Value* first = first_params.find(name);
      if (!first || first->canonical() != value.canonical()) varying.insert(name);
    }
  }
  std::set<std::string> seen;
  for (const Record& record : reading.records) {
    std::string prefix;
    for (const auto& [name, value] : record.params) {
      prefix += varying.contains(name) ? value.spelling() + "." : "";
    }
    if (record.status == Status::ok) {
      trial.samples.append(record.samples, prefix, !seen.insert(prefix).second);
    }
    for (const std::string& reason : record.throttling) add_unique(trial.throttling, reason);
  }
}

}  // namespace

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

Reading read_results_file(std::string_view text, std::string_view file, const ColumnRoles& roles) {
  Reading reading;
  std::optional<CsvTable> table;
  if (json_part(text).empty()) {
    table = read_table(text, file, std::nullopt, reading);
    if (table && contains(table->columns, "statuses.ok")) throw summary_as_source(file);
  } else {
    JsonRows rows;
    for_each_object(text, file, reading.warnings, [&](const json::Node& object) {
      if (read_onward_row(object, reading) || read_known_object(object, file, std::nullopt, reading)) return;
      if (object.find("statuses") && object.find("params") && object.find("metrics")) {
        throw summary_as_source(file);
      }
      rows.add(object);
    });
    if (reading.records.empty()) {
      table = rows.take(file, roles.metrics);
    } else if (rows.size() > 0) {
      reading.warnings.push_back(
          fmt::format("{}: left out {} of another kind than the rest.", file, count_of(rows.size(), "line")));
    }
  }
  if (table && !table->rows.empty()) {
    reading.notes = table->notes;
    read_plain_table(std::move(*table), roles, file, reading);
  }
  // A file in which nothing could be read must not pass for one with no trials.
  if (reading.records.empty() && !reading.warnings.empty()) throw bad_input("{}", reading.warnings.front());
  return reading;
}

Strings collect_file(std::string_view text, std::string_view file, std::optional<FileFormat> format,
                     Record& trial) {
  Reading reading;
  if (trim(text).empty()) return {fmt::format("{} is empty.", file)};
  if (format ? format == FileFormat::csv || format == FileFormat::nvidia_smi : json_part(text).empty()) {
    if (const auto table = read_table(text, file, format, reading)) add_columns(*table, trial.samples);
  } else {
    for_each_object(text, file, reading.warnings, [&](const json::Node& object) {
      if (read_known_object(object, file, format, reading) ||
          format.value_or(FileFormat::json) != FileFormat::json)
        return;
      trial.samples.add_line(object);
      if (const std::string list = format ? "" : list_of_benchmarks_in(object); !list.empty()) {
        add_unique(reading.warnings, fmt::format("{} is JSON in a shape that Onward does not know, so the "
                                                 "items of its list '{}' count as samples of one "
                                                 "thing. If that is right, add 'format: json'.",
                                                 file, list));
      }
    });
    if (format > FileFormat::nvidia_smi && reading.records.empty() && reading.warnings.empty()) {
      throw bad_input("{} holds no results in the format {}.", file,
                      split_words(kFileFormatNames)[static_cast<size_t>(*format)]);
    }
  }
  merge_records(reading, trial);
  if (const auto failed = std::ranges::find_if(reading.records, is_bad_ending, &Record::status);
      failed != reading.records.end()) {
    reading.warnings.push_back(fmt::format("{} has a benchmark that failed, and is left out: {}: {}.", file,
                                           describe_params(failed->params), failed->evidence));
  }
  return reading.warnings;
}

}  // namespace onward
