#include "report/html/page_history.h"

#include "report/history_fields.h"
#include "report/html/page_runs.h"

namespace onward {

void write_run_history(const History& history, json::Writer& out) {
  out.begin_object().key("summary").string(describe_history(history));
  runs_as_value(history).write_json(out.key("runs"));
  out.key("changes").begin_array();
  for (const std::vector<HistoryChange>* changes : {&history.unconfirmed, &history.changes}) {
    for (const HistoryChange& change : *changes) {
      Fields fields = fields_of(history, change);
      fields.front() = {"series", Value::count(change.series)};
      out.raw(to_json(fields));
    }
  }
  out.end_array().key("series").begin_array();
  for (const HistorySeries& series : history.series) {
    out.begin_object().key("key").raw(to_json(spelled(series.key)));
    write_series(history, series, out);
    out.end_object();
  }
  Strings warnings = history.warnings;
  warnings.insert(warnings.end(), history.notes.begin(), history.notes.end());
  Value::list_of_text(warnings).write_json(out.end_array().key("warnings"));
  out.end_object();
}

}  // namespace onward
