#include "analysis/groups.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "analysis/statistics.h"
#include "base/shell_quote.h"
#include "formats/cell_values.h"
#include "spec/identity.h"

namespace onward {
namespace {

// A skipped trial has its machine's model, which says nothing of where it would have run.
bool has_run(const Row& row) { return row.attempts > 0 && !row.accelerator_model.empty(); }

}  // namespace

double trial_value(const Row& row, const std::string& metric) {
  const Value* value = find_field(row.metrics, metric);
  if (!value) value = find_field(row.params, metric);  // A parameter may be an objective too.
  return value ? value->as_number() : NAN;
}

double trial_value(const IndexedRow& row, const std::string& metric) {
  const Value* value = row.metrics.find(metric);
  return value ? value->as_number() : NAN;
}

std::vector<double> Group::trial_values(const std::string& metric) const {
  std::vector<double> values;
  for (const IndexedRow& each : indexed) {
    const double value = each.row->status == Status::ok ? trial_value(each, metric) : NAN;
    if (std::isfinite(value)) values.push_back(value);
  }
  return values;
}

std::vector<double> Group::observations(const std::string& metric) const {
  std::vector<double> values = trial_values(metric);
  if (values.size() != 1 || statuses[Status::ok] != 1) return values;
  const SampleList* list =
      indexed[std::ranges::find(rows, Status::ok, &Row::status) - rows.begin()].lists.find(metric);
  return list && std::isfinite(mean_of(list->values)) ? list->values : values;
}

uint64_t Group::count_not_finite(const std::string& metric) const {
  return std::ranges::count_if(indexed, [&](const IndexedRow& each) {
    const Value* value = each.row->status == Status::ok ? each.metrics.find(metric) : nullptr;
    return value && value->is(Value::Kind::number) && !std::isfinite(value->as_number());
  });
}

bool Group::has_unused_samples(const std::string& metric) const {
  const SampleList* list = indexed[example_position].lists.find(metric);
  return list && !list->is_averaged;
}

Fields Group::values_of(const Strings& names) const {
  Fields values;
  for (const std::string& name : names) values.push_back({name, lookup(name)});
  return values;
}

std::string Group::label() const {
  Fields known = example->params;
  std::erase_if(known, [](const Field& param) { return param.value.is(Value::Kind::null); });
  const std::string text(trim(example->scenario + " " + describe_params(known)));
  return text.empty() ? "the only cell" : text;
}

std::vector<Group> group_rows(const Dataset& data, Batches batches, const Strings& names) {
  std::vector<Group> groups;
  std::unordered_map<uint64_t, std::vector<size_t>> by_cell;
  by_cell.reserve(data.rows.size());
  for (const Row& row : data.rows) {
    Hasher cell;
    cell.add(cell_hash(row.scenario, params_hash(row.params))).add(row.in_spec ? 1 : 0);
    if (batches == Batches::apart || data.batches[row.batch].is_part_of_history) cell.add(row.batch);
    for (const std::string& name : names) {
      cell.add(name == "accelerator_model" ? "" : row.lookup(name).canonical());
    }
    std::vector<size_t>& models = by_cell[cell.digest()];
    auto position = std::ranges::find_if(models, [&](size_t i) {
      const Row& other = *groups[i].example;
      return !has_run(row) || !has_run(other) || other.accelerator_model == row.accelerator_model;
    });
    if (position == models.end()) {
      position = models.insert(position, groups.size());
      groups.push_back({.example = &row});
    }
    Group& group = groups[*position];
    group.rows.push_back(&row);
    ++group.statuses[row.status];
    if (!has_run(row) || has_run(*group.example)) continue;
    group.example = &row;
    group.example_position = group.rows.size() - 1;
  }
  for (Group& group : groups) {
    group.indexed.reserve(group.rows.size());
    for (const Row* row : group.rows) group.indexed.emplace_back(*row);
  }
  return groups;
}

Strings varying_names(const std::vector<Group>& groups) {
  Strings names{"scenario"};
  std::unordered_set<std::string_view> seen{"scenario", "accelerator_model"};
  Strings models;
  for (const Group& group : groups) {
    for (const Field& param : group.example->params) {
      if (seen.insert(param.name).second) names.push_back(param.name);
    }
    if (has_run(*group.example)) add_unique(models, group.example->accelerator_model);
  }
  std::erase_if(names, [&](const std::string& name) {
    const std::string first = groups.empty() ? "" : groups.front().lookup(name).canonical();
    return std::ranges::all_of(groups,
                               [&](const Group& group) { return group.lookup(name).canonical() == first; });
  });
  if (models.size() > 1) names.emplace_back("accelerator_model");
  return names;
}

std::string canonical_key(const Fields& values) {
  std::string key;
  for (const Field& field : values) key.append(field.value.canonical()).append(",");
  return without_addresses(key);
}

Strings unit_params(const Group& group) {
  Strings names;
  // A run's parameter is a setting, whatever its name.
  if (group.example->conditions.context != 0) return names;
  for (const auto& [name, value] : group.example->params) {
    if (value.is(Value::Kind::text) && names_unit(name) && is_unit(value.spelling())) names.push_back(name);
  }
  return names;
}

void check_same_unit(const Group& one, const Group& other) {
  for (const std::string& name : unit_params(one)) {
    const std::string unit = other.example->lookup(name).spelling();
    if (!is_unit(unit) || unit == one.example->lookup(name).spelling()) continue;
    throw bad_input("{} cannot be compared with {}, because their units differ. Save both in one unit.",
                    one.label(), other.label());
  }
}

Error ambiguous_key(const Group& one, const Group& other, const Strings& key) {
  Strings more = varying_names({one, other});
  if (more.empty()) {
    return bad_input(
        "{} is there twice, from before and after an edit. Choose one with --where, or leave out --all.",
        one.label());
  }
  Strings all = key;
  all.insert(all.end(), more.begin(), more.end());
  return bad_input(
      "rows that differ in {} would be pooled{}. Tell them apart with --key {}, or choose with --where.",
      join(more, ", "), key.empty() ? "" : " as " + describe_params(one.values_of(key)),
      shell_quote(join(all, ",")));
}

}  // namespace onward
