#include "report/history_fields.h"

#include <algorithm>

namespace onward {

Value timestamp_of(const HistoryRun& run) {
  return run.time ? Value::text(format_timestamp(*run.time)) : Value();
}

Fields fields_of(const History& history, const HistoryChange& change) {
  const HistorySeries& series = history.series[change.series];
  const HistoryPoint& point = series.points[change.first_new];
  const HistoryPoint& previous = series.points[change.last_old];
  const HistoryRun& run = history.runs[point.run];
  return {{"key", Value::map(series.key)},
          {"metric", Value::text(series.objective.metric)},
          {"source", Value::text(run.source)},
          {"commit", text_or_null(point.commit)},
          {"before", Value::number(change.step.before)},
          {"after", Value::number(change.step.after)},
          {"change", Value::number(change.step.change())},
          {"verdict", Value::text(name_of(change.verdict))},
          {"p_value", Value::number(change.step.p_value)},
          {"run", Value::text(run.label)},
          {"position", Value::count(point.run)},
          {"timestamp", timestamp_of(run)},
          {"lasted", Value::count(change.length)},
          {"previous_run", Value::text(history.runs[previous.run].label)},
          {"previous_commit", text_or_null(previous.commit)}};
}

Value runs_as_value(const History& history) {
  std::vector<Fields> runs;
  for (const HistoryRun& run : history.runs) {
    runs.push_back({{"run", Value::text(run.label)},
                    {"source", Value::text(run.source)},
                    {"timestamp", timestamp_of(run)}});
  }
  return Value::list_of_maps(std::move(runs));
}

void write_series(const History& history, const HistorySeries& series, json::Writer& out) {
  const auto write_text = [&](const std::string& text) { text.empty() ? out.null() : out.string(text); };
  const auto write_number = [&](std::optional<double> number) { number ? out.number(*number) : out.null(); };
  out.key("metric").string(series.objective.metric);
  out.key("goal").string(series.objective.goal == Goal::min ? "min" : "max").key("unit");
  write_text(series.unit);
  out.key("points").begin_array();
  for (const HistoryPoint& point : series.points) {
    out.begin_object().key("position").integer(static_cast<int64_t>(point.run));
    out.key("source").string(history.runs[point.run].source).key("commit");
    write_text(point.commit);
    out.key("value");
    write_number(point.value);
    out.key("level");
    write_number(point.level);
    out.key("n").integer(point.repeats).key("status").string(name_of(point.status)).end_object();
  }
  out.end_array();
}

std::string describe_history(const History& history) {
  Strings counts;
  for (const ChangeVerdict verdict : {ChangeVerdict::regressed, ChangeVerdict::improved}) {
    if (const uint64_t count = std::ranges::count(history.changes, verdict, &HistoryChange::verdict)) {
      counts.push_back(fmt::format("{} {}", with_commas(count), name_of(verdict)));
    }
  }
  std::string text =
      fmt::format("{} in {} series over {}{}{}.",
                  counts.empty() ? "No confirmed change" : count_of(history.changes.size(), "change"),
                  with_commas(history.series.size()), count_of(history.runs.size(), "run"),
                  counts.empty() ? "" : ": ", join(counts, ", "));
  if (const size_t count = history.unconfirmed.size()) {
    text += fmt::format(" In {} series the last runs differ, but are too few to tell a change from bad runs.",
                        with_commas(count));
  }
  if (history.below_threshold > 0) {
    text += fmt::format(" The threshold of {:g}% leaves out {}.", 100 * history.threshold,
                        count_of(history.below_threshold, "smaller change"));
  }
  return text;
}

}  // namespace onward
