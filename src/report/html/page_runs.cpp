#include "report/html/page_runs.h"

#include "analysis/spans.h"
#include "base/unicode.h"

namespace onward {
namespace {

void write_run(const RunView& view, json::Writer& out) {
  constexpr size_t kMaxSpecLength = 20'000;
  const Start& last = view.state().starts().back();
  const SpecSource& spec = view.state().specs()[last.spec];
  const std::string_view state = view.live_owner()                ? "active"
                                 : view.is_live()                 ? "orphaned"
                                 : view.run().journal_end().owner ? "cut short"
                                                                  : "ended";
  out.key("run").begin_object().key("standing").string(state);
  out.key("undrawn").integer(static_cast<int64_t>(view.undrawn()));
  out.key("starts").integer(static_cast<int64_t>(view.state().starts().size()));
  out.key("host").string(last.record.machine.host).key("commit").string(last.record.describe_commit());
  out.key("spec").string(shortened(valid_utf8(spec.text), kMaxSpecLength));
  Value::list_of_text(spec.overrides).write_json(out.key("overrides"));
  out.end_object();
}

void write_sources(const Dataset& data, json::Writer& out) {
  out.key("sources").begin_array();
  for (const Batch& batch : data.batches) {
    out.begin_object().key("name").string(batch.source).key("is_dated").boolean(batch.is_part_of_history);
    if (batch.time) out.key("time").number(to_seconds(*batch.time));
    if (batch.run) write_run(*batch.run, out);
    out.end_object();
  }
  out.end_array();
}

void write_span(const ReportData& report, const Row& row, const Span& span, json::Writer& out) {
  const Attempt& attempt = *span.attempt;
  out.begin_object().key("row").integer(&row - report.data.rows.data());
  out.key("attempt").integer(span.number).key("status").string(name_of(attempt.status));
  out.key("place").string(span.place);
  out.key("start").number(to_seconds(attempt.result.started_at));
  out.key("duration").number(to_seconds(span.duration));
  out.key("lost").number(to_seconds(span.duration - span.kept));
  if (!attempt.result.evidence.empty()) out.key("evidence").string(*attempt.result.evidence);
  const Scenario* scenario = report.run_of(row)->spec()->find_scenario(row.scenario);
  if (scenario && scenario->pbt) {
    out.key("leg").begin_object().key("from").integer(attempt.start_step());
    out.key("to").integer(std::max({attempt.start_step(), attempt.highest_saved,
                                    attempt.status == Status::ok ? attempt.budget.steps : 0}));
    if (span.donor) out.key("donor").string(report.key_of(span.donor->def.id, row.batch));
    out.end_object();
  }
  out.end_object();
}

void write_spans(const ReportData& report, json::Writer& out) {
  std::map<const State*, Timeline> timelines;
  out.key("spans").begin_array();
  for (const Row& row : report.data.rows) {
    const Trial* trial = report.trial_of(row);
    if (!trial) continue;
    const State& state = report.run_of(row)->state();
    const Timeline& timeline = timelines.try_emplace(&state, state).first->second;
    for (const Span& span : timeline.spans_of(*trial, report.time)) write_span(report, row, span, out);
  }
  out.end_array();
}

// Writes the parameters that a search draws, or that PBT changes.
void write_domains(const Dataset& data, json::Writer& out) {
  Strings seen;
  const auto write_space = [&](const Space& space, bool is_mutated) {
    for (const Domain& domain : space) {
      if (contains(seen, domain.name)) continue;
      out.begin_object().key("name").string(seen.emplace_back(domain.name));
      out.key("scale").string(domain.is_choice() ? "category" : domain.is_log ? "logarithmic" : "linear");
      out.key("is_mutated").boolean(is_mutated).key("choices").begin_array();
      for (const Value& choice : domain.choices) out.string(choice.spelling());
      out.end_array().end_object();
    }
  };
  out.key("domains").begin_array();
  for (const Batch& batch : data.batches) {
    if (!batch.run) continue;
    for (const Scenario& scenario : batch.run->spec()->scenarios) {
      if (scenario.pbt) write_space(scenario.pbt->mutate, true);
      if (scenario.grid.search) write_space(scenario.grid.search->space, false);
    }
  }
  out.end_array();
}

}  // namespace

void write_runs(const ReportData& report, json::Writer& out) {
  write_sources(report.data, out);
  write_spans(report, out);
  write_domains(report.data, out);
}

Fields spelled(const Fields& params) {
  Fields texts;
  for (const auto& [name, value] : params) {
    if (!value.is(Value::Kind::null)) texts.push_back({name, Value::text(value.spelling())});
  }
  return texts;
}

}  // namespace onward
