#include "analysis/groups.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/shell_quote.h"
#include "formats/cell_values.h"
#include "formats/name_parts.h"
#include "spec/identity.h"

namespace onward {
namespace {

// A skipped trial has its machine's model, which says nothing of where it would have run.
bool has_run(const Row& row) { return row.attempts > 0 && !row.accelerator_model.empty(); }

// Returns the statistics of the repeats that each row stands for. It returns none if each is a single value.
std::vector<Statistics> aggregates_of(const Group& group, const std::string& metric) {
  std::vector<Statistics> parts;
  if (std::ranges::all_of(group.rows, [](const Row* row) { return row->aggregates.empty(); })) return parts;
  bool has_aggregate = false;
  for (const IndexedRow& each : group.indexed) {
    const double mean = each.row->status == Status::ok ? trial_value(each, metric) : NAN;
    if (!std::isfinite(mean)) continue;
    const auto found = std::ranges::find(each.row->aggregates, metric, &Aggregate::metric);
    const bool is_single = found == each.row->aggregates.end();
    has_aggregate = has_aggregate || !is_single;
    parts.push_back(is_single ? Statistics{1, mean}
                              : Statistics{found->count, mean, found->median, NAN, NAN, found->stddev});
  }
  return has_aggregate ? parts : std::vector<Statistics>();
}

// The count, the mean and the standard deviation of a union follow exactly from those of its parts.
Statistics pooled_statistics(const std::vector<Statistics>& parts) {
  if (parts.size() == 1) return parts.front();
  Statistics all{0, 0, NAN, NAN, NAN};
  for (const Statistics& part : parts) all.n += part.n;
  const auto count = static_cast<double>(all.n);
  for (const Statistics& part : parts) all.mean += part.mean * static_cast<double>(part.n) / count;
  double squares = 0;
  for (const Statistics& part : parts) {
    const auto n = static_cast<double>(part.n);
    squares += (n - 1) * std::pow(part.stddev.value_or(0), 2) + n * std::pow(part.mean - all.mean, 2);
  }
  all.stddev = std::sqrt(squares / (count - 1));
  return all;
}

std::optional<Statistics> statistics_in(const Group& group, const std::string& metric,
                                        const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  const std::vector<Statistics> parts = aggregates_of(group, metric);
  Statistics found = parts.empty() ? statistics_of(values) : pooled_statistics(parts);
  found.stops_when_precise = group.example->stops_when_precise;
  return found;
}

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

std::optional<Statistics> Group::trial_statistics(const std::string& metric) const {
  return statistics_in(*this, metric, trial_values(metric));
}

std::optional<Statistics> Group::statistics(const std::string& metric) const {
  return statistics_in(*this, metric, observations(metric));
}

bool Group::observes_samples(const std::string& metric) const {
  return statuses[Status::ok] == 1 && observations(metric).size() > 1;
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

bool Group::has_name_part(const Strings& names) const {
  const std::vector<bool> is_part = are_name_parts(example->params);
  for (size_t i = 0; i < is_part.size(); ++i) {
    if (is_part[i] && contains(names, example->params[i].name)) return true;
  }
  return false;
}

Fields Group::values_of(const Strings& names) const {
  Fields values;
  for (const std::string& name : names) values.push_back({name, lookup(name)});
  return values;
}

std::string Group::label() const {
  Fields known = without_name_parts(example->params);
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

Strings varying_names(const std::vector<Group>& groups, const Strings& by) {
  const bool with_name_parts =
      !by.empty() && std::ranges::any_of(groups, [&](const Group& group) { return group.has_name_part(by); });
  Strings names{"scenario"};
  std::unordered_set<std::string_view> seen{"scenario", "accelerator_model"};
  Strings models;
  for (const Group& group : groups) {
    const Fields& params = group.example->params;
    const std::vector<bool> is_part = are_name_parts(params);
    for (size_t i = 0; i < params.size(); ++i) {
      if ((with_name_parts || !is_part[i]) && seen.insert(params[i].name).second) {
        names.push_back(params[i].name);
      }
    }
    if (has_run(*group.example)) add_unique(models, group.example->accelerator_model);
  }
  std::erase_if(names, [&](const std::string& name) {
    const std::string first = groups.empty() ? "" : groups.front().lookup(name).canonical();
    return std::ranges::all_of(groups,
                               [&](const Group& group) { return group.lookup(name).canonical() == first; });
  });
  if (with_name_parts) std::erase(names, "name");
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
