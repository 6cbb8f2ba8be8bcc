#include "report/comparison_table.h"

#include <algorithm>

#include "base/unicode.h"

namespace onward {
namespace {

using Differences = std::vector<const Difference*>;

bool is_unchanged(const Difference* difference) { return difference->verdict >= Outcome::missing; }

Differences worst_first(const Comparison& comparison) {
  Differences all;
  for (const Difference& difference : comparison.differences) all.push_back(&difference);
  std::ranges::stable_sort(all, {}, &Difference::verdict);
  return all;
}

Table brief_comparison(const Comparison& comparison, std::span<const Difference* const> shown,
                       const Legend& legend) {
  const std::string& first_metric = comparison.differences.front().aim.metric;
  const bool has_metrics = std::ranges::any_of(
      comparison.differences, [&](const Difference& d) { return d.aim.metric != first_metric; });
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
      return side ? Value::text(format_quantity(side->mean, legend.unit_of(difference->aim.metric)))
                  : Value();
    };
    Fields& line = lines.emplace_back(Fields{{"verdict", Value::text(name_of(difference->verdict))}});
    if (has_metrics) line.push_back({"metric", Value::text(difference->aim.metric)});
    const auto change = difference->change();
    line.insert(line.end(),
                {{"old", text(difference->before)},
                 {"new", text(difference->after)},
                 {"change", change ? Value::text(fmt::format("{:+.1f}%", 100 * *change)) : Value()}});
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
    table.heading = fmt::format("{} ({} is better)", first_metric,
                                comparison.differences.front().aim.goal == Goal::min ? "lower" : "higher");
  }
  std::erase_if(shared, [](const Field& part) { return part.value.is(Value::Kind::null); });
  if (!shared.empty()) table.heading += (has_metrics ? "With " : ", with ") + describe_params(shared);
  return table;
}

}  // namespace

Fields fields_of(const Difference& difference) {
  const auto mean = [](const std::optional<Statistics>& side) {
    return side ? Value::number(side->mean) : Value();
  };
  const auto count = [](const std::optional<Statistics>& side) { return Value::count(side ? side->n : 0); };
  return {{"key", Value::map(difference.key)},
          {"metric", Value::text(difference.aim.metric)},
          {"old", mean(difference.before)},
          {"new", mean(difference.after)},
          {"change", number_or_null(difference.change())},
          {"verdict", Value::text(name_of(difference.verdict))},
          {"old_n", count(difference.before)},
          {"new_n", count(difference.after)},
          {"p_value", number_or_null(difference.p_value)},
          {"reason", text_or_null(difference.reason)}};
}

Table full_comparison_table(const Comparison& comparison) {
  std::vector<Fields> lines;
  for (const Difference& difference : comparison.differences) {
    const Fields rest = fields_of(difference);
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
  for (size_t i = 0; i < kOutcomeNames.size(); ++i) {
    if (const uint64_t count = comparison.count(static_cast<Outcome>(i))) {
      parts.push_back(fmt::format("{} {}", with_commas(count), kOutcomeNames[i]));
    }
  }
  return join(parts, ", ");
}

std::string describe_method(const Comparison& comparison) {
  const auto count = [&](bool (*test)(const Difference&)) {
    return std::ranges::count_if(comparison.differences, test);
  };
  const uint64_t tested = count([](const Difference& d) { return d.p_value.has_value(); });
  const uint64_t untested = count(
      [](const Difference& d) { return d.before && d.after && !d.p_value && d.verdict != Outcome::broken; });
  std::string text = fmt::format("Paired {}. A change must be over {:g}%",
                                 count_of(comparison.paired_cells, "cell"), 100 * comparison.threshold);
  if (tested > 0) {
    text += fmt::format(" and significant (Welch's test at {:g}%, corrected for {})", 100 * kSignificance,
                        count_of(tested, "test"));
  }
  if (untested == 0) return text + ".";
  if (tested == 0) return text + "; there are no repeats, so the threshold alone decides.";
  return text +
         fmt::format("; for the {} with no repeats, the threshold alone decides.", with_commas(untested));
}

std::string comparison_as_text(const Comparison& comparison, const Legend& legend,
                               std::optional<size_t> width) {
  constexpr size_t kMostLines = 30;
  Differences shown = worst_first(comparison);
  const bool is_long = shown.size() > kMostLines;
  if (is_long) std::erase_if(shown, is_unchanged);
  return (shown.empty() ? "" : as_text(brief_comparison(comparison, shown, legend), width)) +
         wrapped(describe_verdicts(comparison) + (is_long ? ". --format csv lists them all." : "."), width);
}

std::string comparison_as_markdown(const Comparison& comparison, const Legend& legend, bool passes) {
  constexpr size_t kMostLines = 150;  // a comment on GitHub holds 65,536 characters
  const Differences all = worst_first(comparison);
  const size_t changed = std::ranges::find_if(all, is_unchanged) - all.begin();
  const auto table = [&](std::span<const Difference* const> part) {
    const size_t shown = std::min(part.size(), kMostLines);
    return as_markdown(brief_comparison(comparison, part.first(shown), legend)) +
           (shown < part.size() ? fmt::format("\nAnd {} more.\n", with_commas(part.size() - shown)) : "");
  };
  std::string text = fmt::format(
      "### Benchmarks {}: {}\n\n",
      !passes                                                                            ? "fail"
      : comparison.count(Outcome::inconclusive) + comparison.count(Outcome::removed) > 0 ? "leave doubt"
                                                                                         : "pass",
      describe_verdicts(comparison));
  if (changed > 0) text += table(std::span(all).first(changed)) + "\n";
  if (changed < all.size()) {
    text += fmt::format("<details><summary>{} unchanged</summary>\n\n{}\n</details>\n\n",
                        with_commas(all.size() - changed), table(std::span(all).subspan(changed)));
  }
  text += describe_method(comparison) + "\n";
  for (const Strings* warnings : {&comparison.source_warnings, &comparison.warnings}) {
    for (const std::string& warning : *warnings) {
      text += "\n> Warning: " + markdown_escaped(printable(warning)) + "\n";
    }
  }
  return text;
}

}  // namespace onward
