#include "analysis/figures.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "analysis/statistics.h"
#include "base/suggest.h"
#include "base/unicode.h"

namespace onward {
namespace {

double reduced(const std::vector<double>& values, Reduce how) {
  if (how == Reduce::last) return values.back();
  if (how == Reduce::first) return values.front();
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (how == Reduce::sum || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
    return sum;
  }
  if (how == Reduce::mean) return std::isfinite(sum) ? mean_of(values) : sum;
  return how == Reduce::median ? median_of(values)
         : how == Reduce::min  ? std::ranges::min(values)
                               : std::ranges::max(values);
}

// Fills in one row's metrics from its samples.
class Figures {
 public:
  Figures(const Samples& samples, Row& row, Warnings& warnings)
      : samples_(samples), row_(row), warnings_(warnings) {}

  void add(const AnalysisKeys& keys) {
    static const MetricRule plain;
    for (const Series& series : samples_.all()) {
      const MetricRule* rule = keys.rule_for(series.name);
      if (!rule || rule->from == rule->name) add_reduced(series.name, series, rule ? *rule : plain);
    }
    add_torch_memory();
    for (const MetricRule& rule : keys.metrics) {
      if (!rule.fallback.empty() && !find_metric(rule.name)) {
        if (const Value* value = find_metric(rule.fallback)) set_metric(rule.name, *value);
      }
      if (rule.from == rule.name) continue;
      if (const Series* series = samples_.find(rule.from)) {
        add_reduced(rule.name, *series, rule);
      } else if (const Value* value = find_metric(rule.from)) {
        set_metric(rule.name, *value);
      }
    }
    for (const Derived& derived : keys.derive) add_derived(derived);
    for (const MetricRule& rule : keys.metrics) check_presence(rule);
  }

 private:
  // Only an `ok` trial is warned about, since any other is expected to lack metrics.
  void warn(const std::string& kind, std::string_view words) {
    if (row_.status == Status::ok) {
      warnings_.add(kind, fmt::format("trial {} {}", to_string(row_.trial), words));
    }
  }

  // The row's metrics only grow, so the index of a long list of them need only catch up.
  Value* find_metric(const std::string& name) {
    constexpr size_t kMaxScanned = 32;
    Fields& metrics = row_.metrics;
    if (metrics.size() <= kMaxScanned) {
      const auto found = std::ranges::find(metrics, name, &Field::name);
      return found == metrics.end() ? nullptr : &found->value;
    }
    for (; indexed_ < metrics.size(); ++indexed_) positions_.emplace(metrics[indexed_].name, indexed_);
    const auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &metrics[found->second].value;
  }

  void set_metric(const std::string& name, Value value) {
    Value* known = find_metric(name);
    (known ? *known : row_.metrics.emplace_back(Field{name}).value) = std::move(value);
  }

  // A suggestion compares the name with all the others, so each row gets only a few.
  std::string suggestion(const std::string& name) {
    constexpr size_t kMaxSuggestions = 10;
    if (row_.status != Status::ok || ++suggestions_ > kMaxSuggestions) return "";
    Strings names;
    for (const Fields* fields : {&row_.metrics, &row_.params}) {
      for (const Field& field : *fields) names.push_back(field.name);
    }
    return suggest(name, names, "It has");
  }

  void add_reduced(const std::string& name, const Series& series, const MetricRule& rule) {
    const Reduce how = rule.reduce.value_or(series.is_averaged ? Reduce::mean : Reduce::last);
    const bool is_list = rule.reduce ? how == Reduce::mean : series.is_list || rule.discard > 0;
    if (!series.last_other.is(Value::Kind::null) && how == Reduce::last) {
      if (series.last_other.is(Value::Kind::text) && (rule.goal || !rule.unit.empty() || rule.discard > 0)) {
        warn("text " + name,
             fmt::format("has the text '{}' for '{}', not a number.", series.last_other.spelling(), name));
      }
      return row_.metrics.push_back({name, series.last_other});
    }
    if (series.points.size() <= rule.discard) {
      return warn("few " + name, rule.discard == 0 ? fmt::format("has no number for '{}'.", name)
                                                   : fmt::format("has only {} of '{}', and {} are discarded.",
                                                                 count_of(series.points.size(), "sample"),
                                                                 name, rule.discard));
    }
    if (!series.first_text.empty() && (how != Reduce::last || is_list)) {
      warn("skipped " + name,
           fmt::format("has the text '{}' among the samples of '{}'. Only its numbers count.",
                       shortened(*series.first_text, 60), name));
    }
    if (how == Reduce::last && !is_list) {
      return row_.metrics.push_back({name, Value::number(series.points.back().value)});
    }
    std::vector<double> values;
    for (const Series::Point& point : std::span(series.points).subspan(rule.discard)) {
      values.push_back(point.value);
    }
    row_.metrics.push_back({name, Value::number(reduced(values, how))});
    if (is_list && values.size() > 1) row_.lists.push_back({name, std::move(values), how == Reduce::mean});
  }

  // Hugging Face's Trainer reports GPU memory as a starting point and a change for each stage. This adds them
  // up.
  void add_torch_memory() {
    const auto bytes = [&](std::string_view name) {
      const Series* series = samples_.find(name);
      return series && !series->points.empty() && !series->last_other.is(Value::Kind::text)
                 ? series->points.back().value
                 : NAN;
    };
    const double before = bytes("before_init_mem_gpu");
    const double after_init = before + bytes("init_mem_gpu_alloc_delta");
    const double after_training = after_init + bytes("train_mem_gpu_alloc_delta");
    if (std::isnan(after_training)) return;
    set_field(row_.metrics, "torch_memory_allocated_bytes",
              Value::number(std::max({before, after_init, after_training})));
    const double init_peak = after_init + bytes("init_mem_gpu_peaked_delta");
    const double training_peak = after_training + bytes("train_mem_gpu_peaked_delta");
    if (std::isnan(init_peak + training_peak)) return;
    set_field(row_.metrics, "torch_memory_peak_bytes",
              Value::number(std::max({before, init_peak, training_peak})));
  }

  void add_derived(const Derived& derived) {
    for (const std::string& name : derived.metrics_used) {
      if (find_metric(name) || contains(Row::field_names(), name)) continue;
      warn("derive " + name,
           fmt::format("has no '{}' to derive '{}' from. {}", name, derived.name, suggestion(name)));
    }
    bool has_text = false;
    try {
      Value value = derived.expression.evaluate([&](const std::string& name) {
        const bool is_metric = contains(derived.metrics_used, name) && !contains(Row::field_names(), name) &&
                               !find_field(row_.params, name);
        const Value* metric = is_metric ? find_metric(name) : nullptr;
        Value input = metric ? *metric : is_metric ? Value() : row_.lookup(name);
        // SQLite would silently take text for 0.
        const Series* series = samples_.find(name);
        has_text =
            has_text || (series && input.is(Value::Kind::text) && contains(derived.metrics_used, name));
        return input;
      });
      if (has_text && value.is(Value::Kind::number) &&
          derived.expression.text().find('\'') == std::string::npos) {
        return warn("text " + derived.name, fmt::format("has text where '{}' needs a number.", derived.name));
      }
      if (!value.is(Value::Kind::null)) set_metric(derived.name, std::move(value));
    } catch (const Error& error) {
      warn("formula " + derived.name, fmt::format("has no '{}': {}", derived.name, error.what()));
    }
  }

  void check_presence(const MetricRule& rule) {
    if (rule.is_optional || samples_.find(rule.from) || find_metric(rule.name)) return;
    warn("absent " + rule.name,
         rule.regex ? fmt::format("has no '{}': its regex matches nothing in the output.", rule.name)
                    : fmt::format("has no '{}'. {}", rule.from, suggestion(rule.from)));
  }

  const Samples& samples_;
  Row& row_;
  Warnings& warnings_;
  std::unordered_map<std::string, size_t> positions_;  // of the row's first `indexed_` metrics
  size_t indexed_ = 0;
  size_t suggestions_ = 0;
};

}  // namespace

void add_figures(const Samples& samples, const AnalysisKeys& keys, Row& row, Warnings& warnings) {
  Figures(samples, row, warnings).add(keys);
  row.has_curves = std::ranges::any_of(samples.all(), [](const Series& s) { return s.points.size() > 1; });
}

}  // namespace onward
