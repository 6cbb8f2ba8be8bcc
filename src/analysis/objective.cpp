#include "analysis/objective.h"

#include <cmath>

#include "base/number.h"
#include "base/unicode.h"
#include "formats/divergence.h"

namespace onward {
namespace {

// Returns the metric's value if that is a number, and otherwise null. A parameter may be an objective too.
const Value* number_in(const Row& row, const std::string& metric) {
  const Value* value = find_field(row.metrics, metric);
  if (!value) value = find_field(row.params, metric);
  return value && (value->is(Value::Kind::number) || value->is(Value::Kind::boolean)) ? value : nullptr;
}

std::string never_reported(const Row& row, const std::string& metric) {
  Strings names;
  for (const Field& field : row.metrics) {
    if (field.value.is(Value::Kind::number) && !contains(builtin_metric_names(), field.name)) {
      names.push_back(field.name);
    }
  }
  return fmt::format(
      "it never reported the objective '{}'. {}", metric,
      names.empty() ? "It reported no metrics." : "It reported: " + shortened(join(names, ", "), 300));
}

std::string last_value_evidence(const std::string& metric, double last) {
  return fmt::format("its last {} is {}", metric, format_quantity(last, ""));
}

// Returns the evidence that the objective is NaN or infinite, if it is. `value` is the one in the trial's
// row. A `reduce` such as min can hide a last sample that is infinite, and is NaN if any one sample is.
std::optional<std::string> non_finite_evidence(const RunFolder& run, const Trial& trial,
                                               const AnalysisKeys& keys, const std::string& metric,
                                               double value) {
  const MetricRule* rule = keys.rule_for(metric);
  if (std::isfinite(value) && !(rule && rule->reduce)) return std::nullopt;

  const std::string& source = rule ? rule->from : metric;
  Warnings ignored;
  const Record latest = read_raw_files(run, trial.def.id, *trial.latest(), keys, ignored);
  if (const Series* series = latest.samples.find(source); series && !series->points.empty()) {
    if (const double last = series->points.back().value; !std::isfinite(last)) {
      return last_value_evidence(metric, last);
    }
  }
  if (std::isfinite(value)) return std::nullopt;

  const std::string verdict = fmt::format("its {} is {}", metric, format_quantity(value, ""));
  const Samples kept = MetricHistory(run, trial, keys, ignored).kept_samples();
  const Series* series = kept.find(source);
  for (size_t i = rule ? rule->discard : 0; series && i < series->points.size(); ++i) {
    const Series::Point& point = series->points[i];
    if (std::isfinite(point.value)) continue;
    return fmt::format("{}, because it reported {} {}", verdict, format_quantity(point.value, ""),
                       std::isnan(point.step)
                           ? fmt::format("as sample {} of {}", i + 1, series->points.size())
                           : "at step " + spell_number(point.step));
  }
  return verdict;
}

}  // namespace

std::optional<Scored> score_trial(const RunFolder& run, const Spec& spec, const Trial& trial) {
  const Scenario* scenario = spec.find_scenario(trial.def.scenario);
  const Attempt* attempt = trial.latest();
  if (!scenario || !attempt || trial.is_assigned() || !trial.reason.empty()) return std::nullopt;
  const AnalysisKeys& keys = scenario->analysis;
  const std::optional<Scored>& earlier = trial.tuning().score;
  const bool has_diverged = trial.status == Status::paused && !attempt->marks.empty() &&
                            !std::isfinite(attempt->marks->back().value);
  if (!(is_finished(trial.status) || has_diverged) || (earlier ? earlier->by : 0) == keys.fingerprint) {
    return std::nullopt;
  }

  // A new definition of the objective undoes what the old one made of a trial.
  Scored scored{trial.def.id, keys.fingerprint, std::nullopt,
                earlier && is_finished(attempt->status) ? attempt->status : trial.status};
  if (!keys.objective) return scored;
  // A trial that ASHA stopped is scored by its value at that rung, because what it reported afterwards
  // depends on timing. That value means nothing under a later definition of the objective.
  const bool is_scored_at_rung = attempt->status == Status::stopped && !scenario->pbt &&
                                 !attempt->marks.empty() && (!earlier || earlier->by == 0);
  if (is_scored_at_rung && std::isfinite(attempt->marks->back().value)) {
    scored.value = attempt->marks->back().value;
    return scored;
  }
  const std::string& metric = keys.objective->metric;
  Warnings ignored;
  const Row row = row_of(run, {nullptr, &trial, &keys}, ignored);
  const Value* value = number_in(row, metric);
  const bool has_number = value != nullptr;
  const bool can_diverge = is_one_of(name_of(scored.status), "ok stopped failed paused diverged");
  const auto judge = [&](Status status, std::string evidence) {
    return Scored{scored.trial, scored.by, std::nullopt, status, std::move(evidence)};
  };

  if (can_diverge && has_diverged) {
    return judge(Status::diverged, last_value_evidence(metric, attempt->marks->back().value));
  }
  if (can_diverge && has_number) {
    if (auto evidence = non_finite_evidence(run, trial, keys, metric, value->as_number())) {
      return judge(Status::diverged, std::move(*evidence));
    }
  }
  if (const auto sign = can_diverge ? hidden_divergence(row.metrics) : std::nullopt) {
    return judge(Status::diverged, *sign);
  }
  if (is_scored_at_rung) return judge(Status::diverged, *attempt->result.evidence);
  if (scored.status == Status::ok && !has_number) return judge(Status::failed, never_reported(row, metric));
  if (scored.status == Status::ok && scenario->pbt && std::ranges::none_of(trial.attempts, &Attempt::saves)) {
    return judge(Status::failed, "it never announced a checkpoint, which PBT needs to pause and to clone it");
  }
  if (has_number) scored.value = value->as_number();
  if (scored.status != Status::ok) return scored;
  for (const Objective& other : keys.other_objectives) {
    const Value* own = number_in(row, other.metric);
    if (!own) return judge(Status::failed, never_reported(row, other.metric));
    if (auto evidence = non_finite_evidence(run, trial, keys, other.metric, own->as_number())) {
      return judge(Status::diverged, std::move(*evidence));
    }
    scored.other_values.push_back(own->as_number());
  }
  for (const Constraint& constraint : keys.constraints) {
    scored.excesses.push_back(constraint.excess([&](const std::string& name) { return row.lookup(name); }));
  }
  return scored;
}

}  // namespace onward
