#include "report/terminal/speedup_table.h"

#include <algorithm>

#include "analysis/statistics.h"

namespace onward {
namespace {

constexpr std::array kPercentiles{5, 50, 95};

Value ratio_text(const Estimate& estimate) {
  const int decimals = estimate.value >= 100 ? 0 : estimate.value >= 0.1 ? 2 : 4;
  return Value::text(fmt::format("{:.{}f}x", estimate.value, decimals) +
                     (estimate.error > 0 ? fmt::format(" ± {:.{}f}", estimate.error, decimals) : ""));
}

std::vector<Fields> workload_entries(const Speedups& speedups) {
  std::vector<Fields> entries;
  for (const VariantSpeedups& variant : speedups.history) {
    for (const auto& [workload, speedup, why_not] : variant.workloads) {
      if (!variant.is_latest || !speedup) continue;
      entries.push_back({{"workload", workload},
                         {"variant", variant.variant},
                         {"speedup", Value::number(speedup->value)},
                         {"stddev", Value::number(speedup->error)}});
    }
  }
  return entries;
}

std::vector<Fields> geomean_entries(const Speedups& speedups, bool history) {
  std::vector<Fields> entries;
  for (const VariantSpeedups& variant : speedups.history) {
    if (!variant.geomean || !(history || variant.is_latest)) continue;
    Fields& entry = entries.emplace_back(
        Fields{{"variant", variant.variant},
               {"time", variant.time ? Value::number(to_seconds(*variant.time)) : Value()},
               {"speedup", Value::number(variant.geomean->value)},
               {"stddev", Value::number(variant.geomean->error)}});
    for (const int percent : kPercentiles) {
      entry.push_back({fmt::format("p{}", percent), Value::number(percentile_of(variant.values(), percent))});
    }
    entry.insert(entry.end(), {{"workloads", Value::count(variant.values().size())},
                               {"source", Value::text(variant.source)}});
  }
  return entries;
}

}  // namespace

Value speedups_as_value(const Speedups& speedups, bool history) {
  return Value::map({{"rows", Value::list_of_maps(workload_entries(speedups))},
                     {"geomean", Value::list_of_maps(geomean_entries(speedups, history))}});
}

Table full_speedup_table(const Speedups& speedups, bool history) {
  std::vector<Fields> entries = workload_entries(speedups);
  for (Fields& entry : entries) entry.insert(entry.begin(), {"kind", Value::text("workload")});
  for (Fields& entry : geomean_entries(speedups, history)) {
    entries.emplace_back(std::move(entry)).push_back({"kind", Value::text("geomean")});
  }
  return table_of(entries);
}

Table workload_table(const Speedups& speedups, const SpeedupQuestion& question) {
  Table table{{{speedups.key.empty() ? "workload" : speedups.key.front()}}};
  table.heading = fmt::format("Speedup in {} over {}={}", question.metric, question.by, question.baseline);
  if (speedups.key.size() > 1) {
    table.heading += fmt::format(", as the geometric mean over {}",
                                 join({speedups.key.begin() + 1, speedups.key.end()}, " and "));
  }

  std::vector<const VariantSpeedups*> shown;
  for (const VariantSpeedups& variant : speedups.history) {
    if (variant.is_latest && !variant.is_baseline) shown.push_back(&variant);
  }
  // With no other variant, the baseline is shown against itself.
  if (shown.empty()) shown.push_back(&speedups.history.back());
  std::map<std::string, size_t> lines;
  for (const VariantSpeedups* variant : shown) {
    table.columns.push_back({variant->variant.spelling(), true});
    for (const auto& [workload, speedup, why_not] : variant->workloads) {
      const auto [line, is_new] = lines.emplace(workload.canonical(), table.rows.size());
      if (is_new) {
        table.rows.emplace_back(shown.size() + 1).front() =
            speedups.key.empty() ? Value::text("all") : workload;
      }
      table.rows[line->second][table.columns.size() - 1] =
          speedup ? ratio_text(*speedup) : Value::text(why_not);
    }
  }
  const auto add_line = [&](const std::string& name, const std::function<Value(const VariantSpeedups&)>& of) {
    std::vector<Value>& line = table.rows.emplace_back(1, Value::text(name));
    for (const VariantSpeedups* variant : shown) line.push_back(variant->geomean ? of(*variant) : Value());
  };
  if (lines.size() < 2) return table;
  add_line("geomean", [&](const VariantSpeedups& variant) {
    const size_t count = variant.values().size();
    return Value::text((count < lines.size() ? fmt::format("({} of {}) ", count, lines.size()) : "") +
                       ratio_text(variant.geomean.value_or(Estimate())).spelling());
  });
  for (const int percent : kPercentiles) {
    add_line(fmt::format("p{}", percent), [&](const VariantSpeedups& variant) {
      return ratio_text({percentile_of(variant.values(), percent)});
    });
  }
  return table;
}

Table history_table(const Speedups& speedups, const SpeedupQuestion& question) {
  Table table{{{"when"},
               {question.by},
               {"geomean", true},
               {"p5", true},
               {"p50", true},
               {"p95", true},
               {"workloads"}}};
  for (const VariantSpeedups& variant : speedups.history) {
    if (!variant.geomean) continue;
    const std::string when =
        variant.time ? replace_all(format_timestamp(*variant.time).substr(0, 19), "T", " ") + " UTC"
                     : variant.source;
    std::vector<Value>& line = table.rows.emplace_back(std::vector{
        Value::text(when), Value::text(variant.variant.spelling()), ratio_text(*variant.geomean)});
    for (const int percent : kPercentiles) {
      line.push_back(ratio_text({percentile_of(variant.values(), percent)}));
    }
    line.push_back(Value::count(variant.values().size()));
  }
  return table;
}

}  // namespace onward
