#include "report/terminal/comparison_table.h"

#include <algorithm>

#include "base/unicode.h"
#include "report/labels.h"

namespace onward {

bool is_unchanged(const Difference* difference) { return difference->verdict >= ChangeVerdict::missing; }

Differences worst_first(const Comparison& comparison) {
  Differences all;
  for (const Difference& difference : comparison.differences) all.push_back(&difference);
  std::ranges::stable_sort(all, {}, &Difference::verdict);
  return all;
}

Table brief_comparison(const Comparison& comparison, std::span<const Difference* const> shown,
                       const MetricCatalog& catalog) {
  const std::string& first_metric = comparison.differences.front().objective.metric;
  const bool has_metrics = std::ranges::any_of(
      comparison.differences, [&](const Difference& d) { return d.objective.metric != first_metric; });
  const bool has_tests =
      std::ranges::any_of(shown, [](const Difference* d) { return d->p_value.has_value(); });
  // Every key has the same names in the same order.
  Fields shared;
  std::vector<size_t> varying;
  for (size_t i = 0; i < comparison.key.size(); ++i) {
    const bool is_shared = shown.size() > 1 && std::ranges::all_of(shown, [&](const Difference* d) {
                             return d->key[i].value.canonical() == shown.front()->key[i].value.canonical();
                           });
    is_shared ? shared.push_back(shown.front()->key[i]) : varying.push_back(i);
  }
  // The figures come before the key, which may be wide.
  std::vector<Fields> lines;
  for (const Difference* difference : shown) {
    const auto text = [&](const std::optional<Statistics>& side) {
      return side ? Value::text(format_quantity(side->mean, catalog.unit_of(difference->objective.metric)))
                  : Value();
    };
    Fields& line = lines.emplace_back(Fields{{"verdict", Value::text(name_of(difference->verdict))}});
    if (has_metrics) line.push_back({"metric", Value::text(difference->objective.metric)});
    const auto change = difference->change();
    line.insert(line.end(), {{"old", text(difference->before)},
                             {"new", text(difference->after)},
                             {"change", change ? Value::text(describe_change(*change)) : Value()}});
    if (has_tests) {
      line.push_back(
          {"p", difference->p_value ? Value::text(fmt::format("{:.2g}", *difference->p_value)) : Value()});
    }
    const Fields figures = line;
    for (const size_t i : varying) {
      const auto& [name, value] = difference->key[i];
      line.push_back({find_field(figures, name) || name == "why" ? "key." + name : name, value});
    }
    if (!difference->reason.empty()) line.push_back({"why", Value::text(difference->reason)});
  }
  Table table = table_of(lines);
  for (Column& column : table.columns) {
    column.is_measure = is_one_of(column.name, has_tests ? "old new change p" : "old new change");
  }
  if (!has_metrics) {
    table.heading =
        fmt::format("{} ({} is better)", first_metric,
                    comparison.differences.front().objective.goal == Goal::min ? "lower" : "higher");
  }
  std::erase_if(shared, [](const Field& part) { return part.value.is(Value::Kind::null); });
  if (!shared.empty()) table.heading += (has_metrics ? "With " : ", with ") + describe_params(shared);
  return table;
}

Table full_comparison_table(const Comparison& comparison) {
  std::vector<Fields> lines;
  for (const Difference& difference : comparison.differences) {
    const Fields rest = fields_of(difference, comparison);
    Fields& line = lines.emplace_back();
    for (const auto& [name, value] : difference.key) {
      line.push_back({find_field(rest, name) ? "key." + name : name, value});
    }
    line.insert(line.end(), rest.begin() + 1, rest.end());
  }
  return table_of(lines);
}

std::string describe_verdicts(const Comparison& comparison) {
  Strings parts;
  for (size_t i = 0; i < kChangeVerdictNames.size(); ++i) {
    if (const uint64_t count = comparison.count(static_cast<ChangeVerdict>(i))) {
      parts.push_back(fmt::format("{} {}", with_commas(count), kChangeVerdictNames[i]));
    }
  }
  return join(parts, ", ");
}

std::string comparison_as_text(const Comparison& comparison, const MetricCatalog& catalog,
                               std::optional<size_t> width) {
  constexpr size_t kMaxLines = 30;
  Differences shown = worst_first(comparison);
  const bool is_long = shown.size() > kMaxLines;
  if (is_long) std::erase_if(shown, is_unchanged);
  std::string text = shown.empty() ? "" : as_text(brief_comparison(comparison, shown, catalog), width);
  for (const OverallChange& overall : comparison.overall) {
    if (overall.all_cells > 1) text += wrapped(printable(describe_overall(overall)), width);
  }
  text += wrapped(describe_verdicts(comparison) + (is_long ? ". --format csv lists them all." : "."), width);
  for (const std::string& alert : comparison.alerts) text += wrapped("ALERT: " + printable(alert), width);
  return text;
}

}  // namespace onward
