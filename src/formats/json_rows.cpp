#include "formats/json_rows.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "formats/record.h"

namespace onward {
namespace {

// Returns the node and all that it holds, at any depth.
std::span<const json::Node> subtree_of(const json::Node& node) { return {&node, node.size}; }

bool holds_kind(const json::Node& node, json::Kind kind) {
  return std::ranges::find(subtree_of(node), kind, &json::Node::kind) != subtree_of(node).end();
}

bool is_list_of_records(const json::Node& node) {
  return node.kind == json::Kind::array && node.size > 1 && (*node.begin()).kind == json::Kind::object &&
         holds_kind(*node.begin(), json::Kind::number);
}

// Returns whether the object is a whole table in one of the layouts of pandas' to_json, or a dict of columns.
bool is_data_frame(const json::Node& object) {
  if (list_at(object, "columns") && list_at(object, "data")) return true;
  if (object.size == 1) return false;
  const json::Node& first = *object.begin();
  bool by_index = true;
  bool by_column = true;
  bool by_list = first.size > 2;
  for (const json::Node& field : object) {
    const bool is_map = field.kind == json::Kind::object && field.size > 1;
    by_index = by_index && is_map && parse_integer(field.key) && object.find("0");
    by_column = by_column && is_map && field.find("0");
    by_list = by_list && field.kind == json::Kind::array && field.size == first.size;
  }
  return by_index || by_column || (by_list && holds_kind(object, json::Kind::string));
}

}  // namespace

void JsonRows::add(const json::Node& object) {
  if (table_.rows.empty()) {
    const auto list = std::ranges::find_if(subtree_of(object), is_list_of_records);
    if (list != subtree_of(object).end()) {
      shape_problem_ = fmt::format(
          "its results seem to be in the list '{}'. Save them as rows: a table, or a flat object for each.",
          list->key);
      is_problem_certain_ = is_one_of(lower(list->key), "results benchmarks");
    } else if (is_data_frame(object)) {
      shape_problem_ =
          "it seems to be a whole table in one object. Save an object for each row, as pandas does with "
          "to_json(orient='records').";
    }
  }
  table_.rows.emplace_back();
  add_cells("", object);
}

void JsonRows::add_cells(const std::string& prefix, const json::Node& object) {
  for (const json::Node& field : object) {
    const std::string name = prefix + std::string(field.key);
    if (field.kind == json::Kind::object) {
      add_cells(name + ".", field);
    } else if (table_.columns.size() < kMaxMetricNames || positions_.contains(name)) {
      const auto [position, is_new] = positions_.emplace(name, table_.columns.size());
      if (is_new) table_.columns.push_back(name);
      std::vector<Value>& cells = table_.rows.back().cells;
      cells.resize(std::max(cells.size(), position->second + 1));
      cells[position->second] = Value::from_json(field);
    } else if (table_.notes.empty()) {
      table_.notes.push_back(
          fmt::format("there are more names than the limit of {}; '{}' and later ones are left out.",
                      with_commas(kMaxMetricNames), name));
    }
  }
}

CsvTable JsonRows::take(std::string_view file, const Strings& named_metrics) {
  const bool has_named_metric =
      std::ranges::any_of(named_metrics, [&](const std::string& name) { return positions_.contains(name); });
  if (!shape_problem_.empty() && (is_problem_certain_ || size() == 1) && !has_named_metric) {
    throw bad_input("{} is JSON in a shape that Onward does not know: {}", file, shape_problem_);
  }
  return std::move(table_);
}

std::string list_of_benchmarks_in(const json::Node& object) {
  for (const json::Node& list : subtree_of(object)) {
    if (!is_list_of_records(list)) continue;
    for (const json::Node& label : *list.begin()) {
      if (label.kind != json::Kind::string) continue;
      for (const json::Node& item : list) {
        if (text_at(&item, label.key) != label.text) return std::string(list.key);
      }
    }
  }
  return "";
}

}  // namespace onward
