#include "analysis/objective.h"

#include <cmath>

#include "base/unicode.h"
#include "formats/divergence.h"

namespace onward {
namespace {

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

// The objective's last sample, which a `reduce` such as min could otherwise hide.
double last_value(const RunFolder& run, const Trial& trial, const AnalysisKeys& keys,
                  const std::string& metric) {
  const MetricRule* rule = keys.rule_for(metric);
  Warnings ignored;
  const Record raw = read_raw_files(run, trial.def.id, *trial.latest(), keys, ignored);
  const Series* series = raw.samples.find(rule ? rule->from : metric);
  return series && !series->points.empty() ? series->points.back().value : 0;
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
  const Value* value = find_field(row.metrics, metric);
  const bool has_number = value && (value->is(Value::Kind::number) || value->is(Value::Kind::boolean));
  const MetricRule* rule = keys.rule_for(metric);
  const double last = !has_number ? 0
                      : rule && rule->reduce && std::isfinite(value->as_number())
                          ? last_value(run, trial, keys, metric)
                          : value->as_number();
  const bool can_diverge = is_one_of(name_of(scored.status), "ok stopped failed paused diverged");
  const auto judge = [&](Status status, std::string evidence) {
    return Scored{scored.trial, scored.by, std::nullopt, status, std::move(evidence)};
  };

  if (can_diverge && (has_diverged || !std::isfinite(last))) {
    return judge(Status::diverged,
                 fmt::format("its last {} is {}", metric,
                             format_quantity(has_diverged ? attempt->marks->back().value : last, "")));
  }
  if (const auto sign = can_diverge ? hidden_divergence(row.metrics) : std::nullopt) {
    return judge(Status::diverged, *sign);
  }
  if (is_scored_at_rung) return judge(Status::diverged, attempt->result.evidence);
  if (scored.status == Status::ok && !has_number) return judge(Status::failed, never_reported(row, metric));
  if (scored.status == Status::ok && scenario->pbt && std::ranges::none_of(trial.attempts, &Attempt::saves)) {
    return judge(Status::failed, "it never announced a checkpoint, which PBT needs to pause and to clone it");
  }
  if (has_number) scored.value = value->as_number();
  return scored;
}

}  // namespace onward
