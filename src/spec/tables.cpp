#include "spec/tables.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/csv.h"
#include "spec/first_table_reader.h"
#include "spec/nodes.h"

namespace onward {
namespace {

// Returns the table without its repeated rows, and adds a note if there were any.
Dimension distinct_rows(const CsvTable& table, const std::string& path, Strings& notes) {
  std::vector<Value> values;
  std::unordered_map<std::string, const CsvRow*> seen;
  Strings repeats;
  bool has_respelled_row = false;
  for (const CsvRow& row : table.rows) {
    const auto [earlier, is_new] = seen.emplace(Value::list(row.cells).canonical(), &row);
    if (is_new) {
      values.insert(values.end(), row.cells.begin(), row.cells.end());
      continue;
    }
    const bool same_spelling =
        std::ranges::equal(row.cells, earlier->second->cells, {}, &Value::spelling, &Value::spelling);
    // The first note is the one that is shown, so it names a row that may have been meant to differ.
    const std::string note =
        fmt::format("{}:{}: this row repeats line {}, and runs once.", path, row.line, earlier->second->line);
    repeats.push_back(note);
    if (same_spelling || std::exchange(has_respelled_row, true)) continue;
    repeats.front() = note;
  }
  if (repeats.size() > 1) repeats.front() += fmt::format(" So do {} more.", with_commas(repeats.size() - 1));
  if (has_respelled_row) {
    repeats.front() +=
        " Equal numbers are the same value, however they are spelled. If they are text, put them in quotes.";
  }
  if (!repeats.empty()) notes.push_back(repeats.front());
  return {table.columns, std::move(values)};
}

std::string pack_table(const Dimension& table) {
  std::string packed;
  json::Writer out(packed);
  out.begin_object().key("columns").begin_array();
  for (const std::string& name : table.names) out.string(name);
  out.end_array().key("cells").begin_array();
  for (const Value& value : table.values) value.write_json(out, true);
  out.end_array().end_object();
  return packed;
}

Dimension unpack_table(std::string_view packed) {
  json::Document document;
  const json::Node* root = document.parse(packed);
  const json::Node* columns = root ? root->find("columns") : nullptr;
  const json::Node* cells = root ? root->find("cells") : nullptr;
  if (!columns || !cells) return {};
  Strings names;
  std::vector<Value> values;
  for (const json::Node& name : *columns) names.emplace_back(name.text);
  for (const json::Node& cell : *cells) values.push_back(Value::from_json(cell));
  return {std::move(names), std::move(values)};
}

Dimension recorded_table(const SpecSource& source, const std::string& path) {
  Strings ignored_notes;  // the user saw these when the run started
  const auto parsed = source.parsed_tables.find(path);
  Dimension table =
      parsed != source.parsed_tables.end()
          ? unpack_table(parsed->second)
          : distinct_rows(read_table_as_in_first_release(source.tables.at(path), path), path, ignored_notes);
  if (table.names.empty() || table.rows() == 0) {
    throw cannot_go_on("the run's record of {} is damaged.", path);
  }
  return table;
}

}  // namespace

const Dimension& Tables::at(const YamlNode& path) {
  const std::string name = read_text(path, "table");
  if (!known_.contains(name)) {
    known_.emplace(name, source_.tables.contains(name) ? recorded_table(source_, name) : read_file(path));
  }
  return known_.at(name);
}

Dimension Tables::read_file(const YamlNode& path) {
  if (!folder_) throw cannot_go_on("the run's record of its spec lacks {}.", path.text);
  const std::string& text = source_.tables[path.text] =
      at_node(path, [&] { return folder_->table(path.text); });
  const CsvTable table = read_csv(text, path.text, TableKind::parameters, [&](std::string_view column) {
    return contains(source_.text, fmt::format("{{{{{}}}}}", column));
  });
  if (table.rows.empty()) throw path.place.error(fmt::format("{} has column names but no rows.", path.text));
  notes_.insert(notes_.end(), table.notes.begin(), table.notes.end());
  Dimension dimension = distinct_rows(table, path.text, notes_);
  source_.parsed_tables[path.text] = pack_table(dimension);
  return dimension;
}

Strings keep_recorded_tables(Spec& spec, const SpecSource& earlier) {
  Strings warnings;
  for (auto& [path, parsed] : spec.source.parsed_tables) {
    const auto text = earlier.tables.find(path);
    if (text == earlier.tables.end() || text->second != spec.source.tables.at(path)) continue;
    std::string recorded = pack_table(recorded_table(earlier, path));
    if (recorded == parsed) continue;
    parsed = std::move(recorded);
    warnings.push_back(fmt::format(
        "this run keeps the rows that an earlier version of Onward read from {}, which this version reads "
        "differently. To read it anew, edit the file, or start another run with --dir.",
        path));
  }
  if (warnings.empty()) return warnings;
  Spec as_recorded = load_spec(spec.source);
  std::ranges::move(as_recorded.scenarios, spec.scenarios.begin());
  spec.parameter_names = std::move(as_recorded.parameter_names);
  return warnings;
}

}  // namespace onward
