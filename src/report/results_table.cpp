#include "report/results_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/unicode.h"

namespace onward {
namespace {

class Builder {
 public:
  using Getter = std::function<Value(const Row&)>;

  explicit Builder(const std::vector<Row>& rows) : rows_(rows) { table_.rows.resize(rows.size()); }

  void add(Column column, const Getter& get) {
    table_.columns.push_back(std::move(column));
    for (size_t i = 0; i < rows_.size(); ++i) table_.rows[i].push_back(get(rows_[i]));
  }
  void add_field(const std::string& name) { add({name}, field(name)); }

  // The section's name goes in front of a name that another column has.
  void add_param(const std::string& name) {
    add({contains(Row::field_names(), name) ? "params." + name : name}, entry(&Row::params, name));
  }
  void add_metric(const std::string& name) {
    const bool taken = contains(Row::field_names(), name) || contains(params_, name);
    add({taken ? "metrics." + name : name, true}, entry(&Row::metrics, name));
  }
  void add_in_spec() {
    if (!std::ranges::all_of(rows_, &Row::in_spec)) {
      add({"in_spec"}, [](const Row& row) { return Value::boolean(row.in_spec); });
    }
  }

  static Getter field(const std::string& name) {
    return [name](const Row& row) { return row.field(name); };
  }
  static Getter entry(Fields Row::*section, const std::string& name) {
    return [section, name](const Row& row) {
      const Value* value = find_field(row.*section, name);
      return value ? *value : Value();
    };
  }

  // Whether the rows differ in it; with `among_known`, apart from those in which it is null.
  bool varies(const Getter& get, bool among_known = false) const {
    std::optional<std::string> first;
    return std::ranges::any_of(rows_, [&](const Row& row) {
      const Value value = get(row);
      if (among_known && value.is(Value::Kind::null)) return false;
      if (!first) first = value.canonical();
      return value.canonical() != first;
    });
  }

  const Strings& params() const { return params_; }
  Table take() { return std::move(table_); }

 private:
  const std::vector<Row>& rows_;
  Strings params_ = names_in(rows_, &Row::params);
  Table table_;
};

}  // namespace

std::string short_id(TrialId id) { return to_string(id).substr(0, 8); }

std::string trial_label(const TrialDef& trial) {
  constexpr size_t kWidest = 120;
  std::string label = short_id(trial.id);
  for (const std::string& part : {trial.scenario, describe_params(unpack_params(trial.params))}) {
    label.append(part.empty() ? "" : " ").append(part);
  }
  return shortened(printable(label), kWidest) +
         (trial.repeat > 0 ? fmt::format(" (repeat {})", trial.repeat) : "");
}

std::string describe_counts(const StatusCounts& counts) {
  Strings parts;
  counts.for_each_present([&](Status status, uint64_t count) {
    parts.push_back(fmt::format("{} {}", with_commas(count), name_of(status)));
  });
  return join(parts, ", ");
}

Table full_table(const std::vector<Row>& rows) {
  Builder builder(rows);
  for (const std::string& name : Row::field_names()) {
    builder.add_field(name);
    if (name != "scenario") continue;
    for (const std::string& param : builder.params()) builder.add_param(param);
  }
  builder.add_in_spec();
  for (const std::string& metric : names_in(rows, &Row::metrics)) builder.add_metric(metric);
  return builder.take();
}

BriefTable brief_table(const std::vector<Row>& rows) {
  Builder builder(rows);
  builder.add({"trial"}, [](const Row& row) { return Value::text(short_id(row.trial)); });
  builder.add_field("status");
  builder.add_in_spec();
  if (std::ranges::any_of(rows, [](const Row& row) { return !row.scenario.empty(); })) {
    builder.add_field("scenario");
  }
  Fields shared;
  for (const std::string& param : builder.params()) {
    if (rows.size() == 1 || builder.varies(Builder::entry(&Row::params, param))) {
      builder.add_param(param);
    } else {
      shared.push_back({param, Builder::entry(&Row::params, param)(rows.front())});
    }
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return row.repeat > 0; })) builder.add_field("repeat");
  if (std::ranges::any_of(rows, [](const Row& row) { return row.attempts > 1; })) {
    builder.add_field("attempts");
  }
  if (builder.varies(Builder::field("accelerator_model"), true)) builder.add_field("accelerator_model");

  // A trial's own metrics matter most, and what comes last is the first to go on a narrow terminal.
  Strings metrics = names_in(rows, &Row::metrics);
  std::erase_if(metrics, [](const std::string& name) { return is_one_of(name, "user_s system_s"); });
  std::stable_partition(metrics.begin(), metrics.end(),
                        [](const std::string& name) { return !is_one_of(name, "wall_s max_rss_bytes"); });
  for (const std::string& metric : metrics) builder.add_metric(metric);
  if (std::ranges::any_of(rows, [](const Row& row) { return !row.evidence.empty(); })) {
    builder.add_field("evidence");
  }
  return {printable(describe_params(shared)), builder.take()};
}

}  // namespace onward
