#include "analysis/compare.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/measurement_warnings.h"
#include "base/shell_quote.h"

namespace onward {
namespace {

// The old or the new dataset, with its cells indexed by the key that pairs them.
struct Side {
  Side(const Dataset& given, const Strings& key)
      : data(given), groups(group_rows(given, Batches::pooled, key)) {}

  // Fills `by_key`. In a file that holds a history, only each cell's latest results count.
  void index(const Strings& key) {
    for (const Group& group : groups) {
      const auto [entry, is_new] = by_key.emplace(canonical_key(group.values_of(key)), &group);
      if (is_new) continue;
      const Batch& batch = data.batches[group.example->batch];
      const Batch& other = data.batches[entry->second->example->batch];
      const bool is_same_cell = batch.is_part_of_history && batch.time != other.time;
      if (!is_same_cell) throw ambiguous_key(*entry->second, group, key);
      if (batch.time > other.time) entry->second = &group;
    }
  }

  Strings models() const {
    Strings found;
    for (const Group& group : groups) {
      if (group.statuses[Status::ok] > 0 && !group.example->accelerator_model.empty()) {
        add_unique(found, group.example->accelerator_model);
      }
    }
    std::ranges::sort(found);
    return found;
  }

  const Dataset& data;
  std::vector<Group> groups;
  std::unordered_map<std::string, const Group*> by_key;
};

// Returns the names that vary within either side. A constant that differs between the sides, such as a
// version, is what is being compared, and so is no part of the key.
Strings usual_key(const Side& before, const Side& after) {
  Strings key = varying_names(before.groups);
  for (const std::string& name : varying_names(after.groups)) key.push_back(name);
  key = without_duplicates(key);
  // The columns of two tables may have been guessed differently.
  for (const Side* side : {&before, &after}) {
    const Strings names = names_in(side->data.rows, &Row::metrics);
    std::set<std::string_view> only_metrics(names.begin(), names.end());
    for (const std::string& param : names_in(side->data.rows, &Row::params)) only_metrics.erase(param);
    std::erase_if(key, [&](const std::string& name) { return only_metrics.contains(name); });
  }
  if (!key.empty()) return key;
  // With one cell on each side the key would be empty and pair anything, so the shared parameters must match.
  const FieldIndex old_params(before.groups.front().example->params);
  for (const Field& param : after.groups.front().example->params) {
    if (old_params.find(param.name)) key.push_back(param.name);
  }
  return key;
}

void warn_of_constants(const Side& before, const Side& after, Comparison& result) {
  const Strings key = usual_key(before, after);
  const std::set<std::string_view> varying(key.begin(), key.end());
  const FieldIndex old_params(before.groups.front().example->params);
  for (const Field& param : after.groups.front().example->params) {
    const Value* was = old_params.find(param.name);
    if (varying.contains(param.name) || !was || was->canonical() == param.value.canonical()) continue;
    result.warnings.push_back(
        fmt::format("{} was {} and is now {}.", param.name, was->to_json(), param.value.to_json()));
  }
}

std::optional<Statistics> measured(const Group* group, const std::string& metric) {
  const std::vector<double> values = group ? group->trial_values(metric) : std::vector<double>();
  return values.empty() ? std::nullopt : std::optional(statistics_of(values));
}

// Returns why some trial of the group gave no value though it should have, or "" if none failed to.
std::string failure_reason_of(const Group& group, const std::string& metric) {
  for (const IndexedRow& indexed : group.indexed) {
    const Row* row = indexed.row;
    if (is_bad_ending(row->status)) {
      const std::string share = group.rows.size() > 1
                                    ? fmt::format("{} of {} ", group.statuses[row->status], group.rows.size())
                                    : "";
      return fmt::format("{}{}{}{}", share, name_of(row->status), row->evidence.empty() ? "" : ": ",
                         row->evidence);
    }
    if (row->status == Status::ok && !std::isfinite(trial_value(indexed, metric))) {
      return "ok, but with no finite " + metric;
    }
  }
  return "";
}

double failure_rate(const Group& group, const std::optional<Statistics>& values) {
  const auto tried = static_cast<double>(group.statuses[Status::ok] + group.statuses.count_if(is_bad_ending));
  return tried == 0 ? 0 : 1 - static_cast<double>(values ? values->n : 0) / tried;
}

// A row that failed may not know all its parameters, such as a batch size that the benchmark chooses.
void pair_failures_loosely(const Side& before, Side& after, const Strings& key) {
  // For each set of known names, the keys of the old cells by their values of those.
  std::map<Strings, std::unordered_map<std::string, Strings>> candidates;
  for (const auto& entry : std::map(after.by_key.begin(), after.by_key.end())) {
    const std::string& canonical = entry.first;
    const Group* group = entry.second;
    if (before.by_key.contains(canonical) || group->statuses[Status::ok] > 0 ||
        group->statuses.count_if(is_bad_ending) == 0) {
      continue;
    }
    Strings known = key;
    std::erase_if(known, [&](const std::string& name) { return group->lookup(name).is(Value::Kind::null); });
    const auto [by_values, is_new] = candidates.try_emplace(known);
    if (is_new) {
      for (const auto& [other, old] : before.by_key) {
        by_values->second[canonical_key(old->values_of(known))].push_back(other);
      }
    }
    for (const std::string& other : by_values->second[canonical_key(group->values_of(known))]) {
      if (after.by_key.contains(other)) continue;
      after.by_key.erase(canonical);
      after.by_key[other] = group;
    }
  }
}

// Gives every verdict but those that need the p-values of all cells, which judge() adds later.
Difference difference_of(const Group* before, const Group* after, Fields key, const Objective& objective) {
  Difference found{std::move(key), objective, measured(before, objective.metric),
                   measured(after, objective.metric)};
  const std::string failure = after ? failure_reason_of(*after, objective.metric) : "";
  if (!before || !after) {
    found.verdict = before ? ChangeVerdict::removed : ChangeVerdict::added;
    found.reason = failure;
    return found;
  }
  if (found.before && found.after) check_same_unit(*before, *after);
  const double share_before = failure_rate(*before, found.before);
  const double share_more = failure_rate(*after, found.after) - share_before;
  if (found.before && share_more > 0) {
    // A cell that was flaky already may just have been unlucky.
    found.verdict = share_before == 0 || !found.after || share_more >= 0.5 ? ChangeVerdict::broken
                                                                           : ChangeVerdict::inconclusive;
    found.reason = failure;
  } else if (found.before && !found.after) {
    found.verdict = after->statuses.count_if(is_finished) < after->rows.size() ? ChangeVerdict::inconclusive
                                                                               : ChangeVerdict::removed;
    found.reason = name_of(after->rows.back()->status);
  } else if (!found.before) {
    found.verdict = !found.after                                   ? ChangeVerdict::missing
                    : before->statuses.count_if(is_bad_ending) > 0 ? ChangeVerdict::fixed
                                                                   : ChangeVerdict::added;
  }
  const bool is_open = found.verdict == ChangeVerdict::same || found.verdict == ChangeVerdict::inconclusive;
  if (found.before && found.after && is_open) {
    found.p_value = p_value_of_difference(*found.before, *found.after);
  }
  return found;
}

// Load generators print a time of 0, and exit with 0, when every request has failed.
void warn_of_zero_times(const MetricCatalog& catalog, Comparison& result) {
  static const Pattern unit_in_brackets(R"([(\[][nuµm]?s[)\]]$)");
  Warnings zeros;
  for (const Difference& difference : result.differences) {
    const std::string& metric = difference.objective.metric;
    if (difference.objective.goal != Goal::min || !difference.before || !difference.after ||
        difference.before->min <= 0 || difference.after->min != 0 ||
        !(catalog.is_timing(metric) || unit_in_brackets.is_in(metric))) {
      continue;
    }
    const std::string quoted = std::ranges::all_of(metric, is_name_char) ? metric : json::quoted(metric);
    zeros.add(metric, fmt::format("{} fell to exactly 0{}{}, which usually means that nothing was measured. "
                                  "To count that as a failure, add --require {}.",
                                  metric, difference.key.empty() ? "" : " for ",
                                  describe_params(difference.key), shell_quote(quoted + " > 0")));
  }
  std::ranges::copy(zeros.lines("other cell"), std::back_inserter(result.warnings));
}

// A cell whose unit has changed has another key, and would pass as one that is removed and one that is added.
void check_units(const Side& before, const Side& after, Strings key) {
  const Strings units = unit_params(after.groups.front());
  if (std::erase_if(key, [&](const std::string& name) { return contains(units, name); }) == 0) return;
  std::unordered_map<std::string, const Group*> only_old;
  for (const auto& [canonical, group] : before.by_key) {
    if (!after.by_key.contains(canonical)) only_old.emplace(canonical_key(group->values_of(key)), group);
  }
  for (const auto& [canonical, group] : after.by_key) {
    const auto old = only_old.find(canonical_key(group->values_of(key)));
    if (old != only_old.end() && !before.by_key.contains(canonical)) check_same_unit(*old->second, *group);
  }
}

void judge(Comparison& result) {
  std::vector<double> p_values;
  for (const Difference& difference : result.differences) {
    if (difference.p_value) p_values.push_back(*difference.p_value);
  }
  p_values = adjusted_for_many(p_values);
  auto next = p_values.begin();
  for (Difference& difference : result.differences) {
    if (difference.p_value) difference.p_value = *next++;
    if ((difference.verdict != ChangeVerdict::same && difference.verdict != ChangeVerdict::inconclusive) ||
        !difference.before || !difference.after) {
      continue;
    }
    // The small margin ensures that 110 against 100 does not pass 10% by rounding.
    if (std::abs(difference.change().value_or(0)) <= result.threshold + 1e-12) continue;
    const bool is_better =
        (difference.after->mean > difference.before->mean) == (difference.objective.goal == Goal::max);
    difference.verdict = difference.p_value > kSignificance ? ChangeVerdict::inconclusive
                         : is_better                        ? ChangeVerdict::improved
                                                            : ChangeVerdict::regressed;
  }
}

void check_something_pairs(const Side& before, const Side& after, const Comparison& result) {
  if (result.paired_cells == 0) {
    throw bad_input(
        "no rows pair by {}: an old row has {}, and a new one has {}. Choose what pairs them with --key.",
        join(result.key, ", "), describe_params(before.groups.front().values_of(result.key)),
        describe_params(after.groups.front().values_of(result.key)));
  }
  const auto is_informative = [](const Difference& d) {
    return (d.before && d.after) || d.verdict == ChangeVerdict::broken || d.verdict == ChangeVerdict::fixed;
  };
  if (std::ranges::none_of(result.differences, is_informative)) {
    throw bad_input("no rows that pair have a value on both sides, so nothing can be compared.");
  }
}

}  // namespace

std::optional<double> Difference::change() const {
  if (!before || !after) return std::nullopt;
  return before->mean == after->mean ? 0 : after->mean / before->mean - 1;
}

uint64_t Comparison::count(ChangeVerdict verdict) const {
  return std::ranges::count(differences, verdict, &Difference::verdict);
}

bool Comparison::passes(bool is_strict) const {
  return count(ChangeVerdict::regressed) + count(ChangeVerdict::broken) == 0 &&
         !(is_strict && count(ChangeVerdict::inconclusive) > 0);
}

Comparison compare(const Dataset& before, const Dataset& after, const std::vector<Objective>& objectives,
                   Strings key, double threshold) {
  Side old_side(before, key);
  Side new_side(after, key);
  Comparison result{key.empty() ? usual_key(old_side, new_side) : std::move(key), {}, threshold};
  old_side.index(result.key);
  new_side.index(result.key);
  pair_failures_loosely(old_side, new_side, result.key);
  check_units(old_side, new_side, result.key);

  for (const Side* side : {&old_side, &new_side}) {
    for (const Group& group : side->groups) {
      const Fields values = group.values_of(result.key);
      const std::string canonical = canonical_key(values);
      const auto in = [&](const Side& s) {
        return s.by_key.contains(canonical) ? s.by_key.at(canonical) : nullptr;
      };
      if (in(*side) != &group || (side == &new_side && in(old_side))) continue;
      result.paired_cells += in(old_side) && in(new_side) ? 1 : 0;
      for (const Objective& objective : objectives) {
        result.differences.push_back(difference_of(in(old_side), in(new_side), values, objective));
      }
    }
  }
  check_something_pairs(old_side, new_side, result);
  judge(result);

  for (const Dataset* data : {&before, &after}) {
    std::ranges::copy(data->warnings.lines(), std::back_inserter(result.source_warnings));
  }
  if (const uint64_t gone = result.count(ChangeVerdict::removed) / objectives.size(); gone > 0) {
    result.warnings.push_back(
        fmt::format("{} of the old results had no new one to compare with.{}", count_of(gone, "cell"),
                    result.count(ChangeVerdict::added) > 0
                        ? " If the added ones are the same cells, leave out of --key what differs."
                        : ""));
  }
  warn_of_zero_times(after.catalog, result);
  warn_of_constants(old_side, new_side, result);
  if (const Strings was = old_side.models(), now = new_side.models();
      was != now && !was.empty() && !now.empty()) {
    result.warnings.push_back(
        fmt::format("the accelerator models differ: the old ran on {}, and the new on {}.", join(was, ", "),
                    join(now, ", ")));
  }
  Strings metrics;
  for (const Objective& objective : objectives) metrics.push_back(objective.metric);
  if (const std::set<bool> was = starts_of(old_side.groups), now = starts_of(new_side.groups);
      was.size() == 1 && now.size() == 1 && was != now && has_start_up(metrics)) {
    result.warnings.push_back(
        fmt::format("only the {} trials started warm, so only the others' times include Python's start-up.",
                    was.contains(true) ? "old" : "new"));
  }
  for (const auto& [name, side] : {std::pair("old", &old_side), {"new", &new_side}}) {
    for (const std::string& warning : measurement_warnings(side->groups, metrics, side->data.catalog)) {
      result.warnings.push_back(fmt::format("{}: {}", name, warning));
    }
  }
  return result;
}

Fields fields_of(const Difference& difference) {
  const auto mean = [](const std::optional<Statistics>& side) {
    return side ? Value::number(side->mean) : Value();
  };
  const auto count = [](const std::optional<Statistics>& side) { return Value::count(side ? side->n : 0); };
  return {{"key", Value::map(difference.key)},
          {"metric", Value::text(difference.objective.metric)},
          {"old", mean(difference.before)},
          {"new", mean(difference.after)},
          {"change", number_or_null(difference.change())},
          {"verdict", Value::text(name_of(difference.verdict))},
          {"old_n", count(difference.before)},
          {"new_n", count(difference.after)},
          {"p_value", number_or_null(difference.p_value)},
          {"reason", text_or_null(difference.reason)}};
}

}  // namespace onward
