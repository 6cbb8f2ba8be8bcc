#include "report/terminal/summary_table.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/statistics.h"
#include "base/number.h"
#include "formats/name_parts.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"

namespace onward {
namespace {

constexpr std::array<const char*, 8> kStatisticNames{"n",   "mean", "stddev", "median",
                                                     "min", "max",  "ci_low", "ci_high"};
using Numbers = std::array<std::optional<double>, kStatisticNames.size()>;

// A file with only the statistics of its repeats does not have all of these.
std::optional<double> if_known(double number) {
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

Numbers numbers_of(const std::optional<Statistics>& statistics) {
  if (!statistics) return {0};
  const Statistics& s = *statistics;
  const auto margin = s.margin();
  return {s.n,
          s.mean,
          s.stddev,
          if_known(s.median),
          if_known(s.min),
          if_known(s.max),
          margin ? std::optional(s.mean - *margin) : std::nullopt,
          margin ? std::optional(s.mean + *margin) : std::nullopt};
}

Value mean_and_spread(const std::optional<Statistics>& statistics, std::string_view unit) {
  if (!statistics) return {};
  const Statistics& s = *statistics;
  return Value::text(format_quantity(s.mean, unit) +
                     (s.stddev && *s.stddev > 0 ? " ± " + format_quantity(*s.stddev, unit) : ""));
}

// The columns that say which cell a line is about.
class CellColumns {
 public:
  CellColumns(const Summary& summary, Strings names) : data_(summary.data), names_(std::move(names)) {
    has_dates_ = std::ranges::count_if(data_.batches, &Batch::is_part_of_history) > 1;
    has_dropped_ = !std::ranges::all_of(data_.rows, &Row::in_spec);
  }

  std::vector<Column> columns() const {
    std::vector<Column> all;
    for (const std::string& name : names_) all.push_back({name});
    if (has_dates_) all.push_back({"timestamp"});
    if (has_dropped_) all.push_back({"in_spec"});
    return all;
  }

  std::vector<Value> of(const Group& group) const {
    std::vector<Value> cells;
    for (const std::string& name : names_) cells.push_back(group.lookup(name));
    if (has_dates_) cells.push_back(group.example->field("timestamp"));
    if (has_dropped_) cells.push_back(Value::boolean(group.example->in_spec));
    return cells;
  }

 private:
  const Dataset& data_;
  Strings names_;
  bool has_dates_;
  bool has_dropped_;
};

std::string heading_of(const std::vector<Group>& groups, const Strings& varying) {
  const std::set<std::string_view> is_varying(varying.begin(), varying.end());
  Fields shared = without_name_parts(groups.front().example->params);
  std::erase_if(shared, [&](const Field& param) {
    return is_varying.contains(param.name) || param.value.is(Value::Kind::null);
  });
  const Row& example = *groups.front().example;
  std::string heading =
      (contains(varying, "scenario") ? "" : example.scenario + " ") + describe_params(shared);
  if (!example.accelerator_model.empty() && !contains(varying, "accelerator_model") &&
      !find_field(shared, "accelerator_model")) {
    heading =
        std::string(trim(heading)) + (trim(heading).empty() ? "On " : " on ") + example.accelerator_model;
  }
  return std::string(trim(heading));
}

}  // namespace

// The JSON is written directly, since a Value for each number would take most of the time of a large summary.
std::string Summary::as_json(const Group& group) const {
  const Row& example = *group.example;
  std::string text;
  json::Writer out(text);
  example.field("scenario").write_json(out.begin_object().key("scenario"));
  out.key("params").raw(to_json(example.params));
  example.field("accelerator_model").write_json(out.key("accelerator_model"));
  (data.batches[example.batch].is_part_of_history ? example.field("timestamp") : Value())
      .write_json(out.key("timestamp"));
  out.key("in_spec").boolean(example.in_spec).key("statuses").begin_object();
  group.statuses.for_each_present(
      [&](Status status, uint64_t count) { out.key(name_of(status)).integer(static_cast<int64_t>(count)); });
  out.end_object().key("metrics").begin_object();
  for (const std::string& metric : metrics) {
    const auto statistics = group.statistics(metric);
    if (!statistics) continue;
    out.key(metric).begin_object();
    const Numbers numbers = numbers_of(statistics);
    for (size_t i = 0; i < numbers.size(); ++i) {
      const std::optional<double>& number = numbers[i];
      number ? out.key(kStatisticNames[i]).number(*number) : out.key(kStatisticNames[i]).null();
    }
    out.key("of").string(group.observes_samples(metric) ? "samples" : "trials").end_object();
  }
  out.end_object().end_object();
  return text;
}

Table Summary::full_table() const {
  Strings names = names_in(data.rows, &Row::params);
  names.insert(names.begin(), "scenario");
  names.emplace_back("accelerator_model");
  const CellColumns cell(*this, without_duplicates(names));
  Table table{cell.columns()};
  StatusCounts present;
  for (const Row& row : data.rows) ++present[row.status];
  present.for_each_present([&](Status status, uint64_t /*count*/) {
    table.columns.push_back({fmt::format("statuses.{}", name_of(status))});
  });
  for (const std::string& metric : metrics) {
    for (const char* statistic : kStatisticNames) {
      table.columns.push_back({metric + "." + statistic, std::string_view(statistic) != "n"});
    }
  }
  for (const Group& group : groups) {
    std::vector<Value>& line = table.rows.emplace_back(cell.of(group));
    line.reserve(table.columns.size());
    present.for_each_present(
        [&](Status status, uint64_t /*count*/) { line.push_back(Value::count(group.statuses[status])); });
    for (const std::string& metric : metrics) {
      for (const auto& number : numbers_of(group.statistics(metric))) {
        line.push_back(number_or_null(number));
      }
    }
  }
  return table;
}

Table Summary::brief_table(bool in_depth) const {
  const Strings varying = varying_names(groups);
  const CellColumns cell(*this, varying);
  Table table{cell.columns(), {}, heading_of(groups, varying)};
  table.columns.push_back({"trials"});
  Strings units;
  for (const std::string& metric : metrics) units.push_back(data.catalog.unit_of(metric));
  if (in_depth && metrics.size() > 1) table.columns.push_back({"metric"});
  const Strings headings =
      !in_depth
          ? metrics
          : Strings{metrics.size() == 1 ? metrics.front() : "mean", "n", "95% CI", "median", "min", "max"};
  for (const std::string& heading : headings) table.columns.push_back({heading, true});
  if (std::ranges::any_of(data.rows, [](const Row& row) {
        return row.repeat > 0 || !row.lists.empty() || !row.aggregates.empty();
      })) {
    table.heading += table.heading.empty() ? "Mean ± standard deviation" : "; mean ± standard deviation";
  }

  for (const Group& group : groups) {
    std::vector<Value> start = cell.of(group);
    start.push_back(Value::text(describe_counts(group.statuses)));
    for (size_t i = 0; i < metrics.size(); ++i) {
      std::vector<Value>& line = i == 0 || in_depth ? table.rows.emplace_back(start) : table.rows.back();
      const auto statistics = group.statistics(metrics[i]);
      if (in_depth && metrics.size() > 1) line.push_back(Value::text(metrics[i]));
      line.push_back(mean_and_spread(statistics, units[i]));
      if (!in_depth) continue;
      const auto [n, mean, stddev, median, min, max, low, high] = numbers_of(statistics);
      const auto text = [&](std::optional<double> number) {
        return number ? format_quantity(*number, units[i]) : "";
      };
      line.insert(line.end(), {number_or_null(n), text_or_null(low ? text(low) + " to " + text(high) : ""),
                               text_or_null(text(median)), text_or_null(text(min)), text_or_null(text(max))});
    }
    if (metrics.empty()) table.rows.push_back(std::move(start));
  }
  return table;
}

}  // namespace onward
