#include "analysis/cell_pairs.h"

#include <algorithm>
#include <set>

namespace onward {
namespace {

// For each old cell, the new cells that pair with it.
using Partners = std::unordered_map<const Group*, CellList>;

// Returns the names that vary within either side. A constant that differs between the sides, such as a
// version, is what is being compared, and so is no part of the key.
Strings usual_key(const Dataset& before, const std::vector<Group>& old_groups, const Dataset& after,
                  const std::vector<Group>& new_groups) {
  Strings key = varying_names(old_groups);
  for (const std::string& name : varying_names(new_groups)) key.push_back(name);
  key = without_duplicates(key);
  // The columns of two tables may have been guessed differently.
  for (const Dataset* data : {&before, &after}) {
    const Strings names = names_in(data->rows, &Row::metrics);
    std::set<std::string_view> only_metrics(names.begin(), names.end());
    for (const std::string& param : names_in(data->rows, &Row::params)) only_metrics.erase(param);
    std::erase_if(key, [&](const std::string& name) { return only_metrics.contains(name); });
  }
  if (!key.empty()) return key;
  // With one cell on each side the key would be empty and pair anything, so the shared parameters must match.
  const FieldIndex old_params(old_groups.front().example->params);
  for (const Field& param : new_groups.front().example->params) {
    if (old_params.find(param.name)) key.push_back(param.name);
  }
  return key;
}

Strings changed_constants(const Group& before, const Group& after, const Strings& varying_key) {
  const std::set<std::string_view> varying(varying_key.begin(), varying_key.end());
  const FieldIndex old_params(before.example->params);
  Strings warnings;
  for (const Field& param : after.example->params) {
    const Value* was = old_params.find(param.name);
    if (varying.contains(param.name) || !was || was->canonical() == param.value.canonical()) continue;
    warnings.push_back(
        fmt::format("{} was {} and is now {}.", param.name, was->to_json(), param.value.to_json()));
  }
  return warnings;
}

// A row that failed may not know all its parameters, such as a batch size that the benchmark chooses. This
// pairs such a cell with each free old one that it may stand for, and takes it out of `unpaired`.
void pair_failures_loosely(const CellList& before, const Strings& key, CellList& unpaired,
                           Partners& partners) {
  // For each set of known names, the old cells by their values of those.
  std::map<Strings, std::unordered_map<std::string, CellList>> candidates;
  CellList rest;
  for (const Group* cell : unpaired) {
    bool has_paired = false;
    if (cell->statuses[Status::ok] == 0 && cell->statuses.count_if(is_bad_ending) > 0) {
      Strings known = key;
      std::erase_if(known, [&](const std::string& name) { return cell->lookup(name).is(Value::Kind::null); });
      const auto [by_values, is_new] = candidates.try_emplace(known);
      if (is_new) {
        for (const Group* old : before) {
          by_values->second[canonical_key(old->values_of(known))].push_back(old);
        }
      }
      for (const Group* old : by_values->second[canonical_key(cell->values_of(known))]) {
        has_paired = partners.try_emplace(old, CellList{cell}).second || has_paired;
      }
    }
    if (!has_paired) rest.push_back(cell);
  }
  unpaired = std::move(rest);
}

// A cell whose unit has changed has another key, and would pass as one that is removed and one that is added.
void check_units(const CellList& before, Strings key, const CellList& unpaired, const Partners& partners) {
  const Strings units = unpaired.empty() ? Strings() : unit_params(*unpaired.front());
  if (std::erase_if(key, [&](const std::string& name) { return contains(units, name); }) == 0) return;
  std::unordered_map<std::string, const Group*> only_old;
  for (const Group* cell : before) {
    if (!partners.contains(cell)) only_old.emplace(canonical_key(cell->values_of(key)), cell);
  }
  for (const Group* cell : unpaired) {
    const auto old = only_old.find(canonical_key(cell->values_of(key)));
    if (old != only_old.end()) check_same_unit(*old->second, *cell);
  }
}

CellList cells_in(const std::vector<Group>& groups) {
  CellList cells;
  for (const Group& group : groups) cells.push_back(&group);
  return cells;
}

}  // namespace

CellList latest_cells(const Dataset& data, const CellList& cells, const Strings& key) {
  CellList latest;
  std::unordered_map<std::string, size_t> positions;
  for (const Group* cell : cells) {
    const auto [position, is_new] = positions.emplace(canonical_key(cell->values_of(key)), latest.size());
    if (is_new) {
      latest.push_back(cell);
      continue;
    }
    const Group*& known = latest[position->second];
    const Batch& batch = data.batches[cell->example->batch];
    const Batch& other = data.batches[known->example->batch];
    if (!batch.is_part_of_history || batch.time == other.time) throw ambiguous_key(*known, *cell, key);
    if (batch.time > other.time) known = cell;
  }
  return latest;
}

std::vector<CellPair> pair_cells(const CellList& before, const CellList& after, const Strings& key) {
  std::unordered_map<std::string, const Group*> by_key;
  for (const Group* cell : before) by_key.emplace(canonical_key(cell->values_of(key)), cell);
  Partners partners;
  CellList unpaired;
  for (const Group* cell : after) {
    const auto old = by_key.find(canonical_key(cell->values_of(key)));
    (old == by_key.end() ? unpaired : partners[old->second]).push_back(cell);
  }
  pair_failures_loosely(before, key, unpaired, partners);
  check_units(before, key, unpaired, partners);

  std::vector<CellPair> pairs;
  for (const Group* old : before) {
    for (const Group* cell : partners.try_emplace(old, CellList{nullptr}).first->second) {
      pairs.push_back({old, cell, old->values_of(key)});
    }
  }
  for (const Group* cell : unpaired) pairs.push_back({nullptr, cell, cell->values_of(key)});
  return pairs;
}

void check_cells_pair(const std::vector<CellPair>& pairs, const Strings& key) {
  if (std::ranges::any_of(pairs, [](const CellPair& pair) { return pair.before && pair.after; })) return;
  const Group* added = std::ranges::find(pairs, nullptr, &CellPair::before)->after;
  throw bad_input(
      "no rows pair by {}: an old row has {}, and a new one has {}. Choose what pairs them with --key.",
      join(key, ", "), describe_params(pairs.front().before->values_of(key)),
      describe_params(added->values_of(key)));
}

Pairing pair_sources(const Dataset& before, const std::vector<Group>& old_groups, const Dataset& after,
                     const std::vector<Group>& new_groups, Strings key) {
  const Strings varying = usual_key(before, old_groups, after, new_groups);
  if (key.empty()) key = varying;
  const CellList old_cells = latest_cells(before, cells_in(old_groups), key);
  std::vector<CellPair> pairs = pair_cells(old_cells, latest_cells(after, cells_in(new_groups), key), key);
  check_cells_pair(pairs, key);
  return {.key = std::move(key),
          .pairs = std::move(pairs),
          .warnings = changed_constants(old_groups.front(), new_groups.front(), varying)};
}

}  // namespace onward
