#include "report/html/page_changes.h"

#include "report/html/page_runs.h"
#include "report/labels.h"

namespace onward {
namespace {

void write_estimate(std::string_view key, const std::optional<Estimate>& estimate, json::Writer& out) {
  if (!estimate) return;
  out.key(key).begin_object().key("value").number(estimate->value);
  out.key("error").number(estimate->error).end_object();
}

void write_variant(const VariantSpeedups& variant, json::Writer& out) {
  out.begin_object().key("variant").string(variant.variant.spelling()).key("batch").integer(variant.batch);
  out.key("is_latest").boolean(variant.is_latest).key("is_outdated").boolean(variant.is_outdated);
  out.key("is_baseline").boolean(variant.is_baseline);
  out.key("is_baseline_variant").boolean(variant.is_baseline_variant);
  write_estimate("geomean", variant.geomean, out);
  out.key("workloads").begin_array();
  for (const auto& [workload, speedup, why_not] : variant.workloads) {
    out.begin_object().key("name").string(workload.spelling()).key("why_not").string(why_not);
    write_estimate("speedup", speedup, out);
    out.end_object();
  }
  out.end_array().end_object();
}

void write_speedup(const ReportData::Speedup& speedup, json::Writer& out) {
  const auto& [question, answer] = speedup;
  out.begin_object().key("metric").string(question.metric).key("by").string(question.by);
  out.key("baseline").string(question.baseline);
  Value::list_of_text(answer.key).write_json(out.key("key"));
  Value::list_of_text(answer.warnings).write_json(out.key("warnings"));
  out.key("history").begin_array();
  for (const VariantSpeedups& variant : answer.history) write_variant(variant, out);
  out.end_array().end_object();
}

void write_comparison(const Comparison& comparison, const std::string& against, json::Writer& out) {
  out.begin_object().key("against").string(against);
  out.key("method").string(describe_method(comparison)).key("threshold").number(comparison.threshold);
  Value::list_of_text(comparison.alerts).write_json(out.key("alerts"));
  Strings warnings = comparison.warnings;
  warnings.insert(warnings.end(), comparison.notes.begin(), comparison.notes.end());
  Value::list_of_text(warnings).write_json(out.key("warnings"));
  out.key("overall").begin_array();
  for (const OverallChange& overall : comparison.overall) {
    if (overall.all_cells > 1) out.string(describe_overall(overall));
  }
  out.end_array().key("differences").begin_array();
  for (const Difference& difference : comparison.differences) {
    Fields fields = fields_of(difference);
    set_field(fields, "key", Value::map(spelled(difference.key)));
    out.raw(to_json(fields));
  }
  out.end_array().end_object();
}

}  // namespace

void write_changes(const ReportData& report, json::Writer& out) {
  out.key("speedups").begin_array();
  for (const ReportData::Speedup& speedup : report.speedups) write_speedup(speedup, out);
  out.end_array().key("speedup_note").string(report.speedup_note);
  if (report.comparison) write_comparison(*report.comparison, report.baseline_name, out.key("comparison"));
}

}  // namespace onward
