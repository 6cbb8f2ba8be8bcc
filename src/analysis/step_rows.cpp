#include "analysis/step_rows.h"

#include <algorithm>
#include <cmath>

namespace onward {
namespace {

struct RowBuilder {
  // One attempt's metrics come one after another, so only a later attempt has to search the row for a name.
  void set(size_t part, const std::string& name, Value value) {
    if (fields.back().name == name) {
      fields.back().value = std::move(value);
    } else if (part == first_part && name != "step") {
      fields.push_back({name, std::move(value)});
    } else {
      set_field(fields, name, std::move(value));
    }
  }

  Fields fields;
  size_t first_part = 0;
};

// What one attempt has reported.
struct AttemptSamples {
  uint64_t number = 1;
  const Samples* samples = nullptr;
  std::function<bool(const Series&, double step)> is_kept = [](const Series&, double) { return true; };
};

std::vector<Fields> rows_of_attempts(const std::vector<AttemptSamples>& parts, bool all) {
  const bool has_steps = std::ranges::any_of(parts, [](const AttemptSamples& part) {
    return std::ranges::any_of(part.samples->all(), [](const Series& s) { return !curve_of(s).empty(); });
  });
  // With steps, rows are ordered by step, and at one step the superseded rows come first, the oldest first.
  // Without steps, they are ordered by attempt, line and item.
  std::map<std::tuple<double, uint64_t, uint64_t>, RowBuilder> rows;
  for (size_t index = 0; index < parts.size(); ++index) {
    const AttemptSamples& part = parts[index];
    for (const Series& series : part.samples->all()) {
      const std::string name =
          is_one_of(series.name, "attempt superseded") ? "metrics." + series.name : series.name;
      uint64_t item = 0;
      for (size_t sample = 0; sample < series.points.size(); ++sample) {
        const Series::Point& point = series.points[sample];
        const bool is_kept = part.is_kept(series, point.step);
        if ((has_steps && std::isnan(point.step)) || !(is_kept || all)) continue;
        if (!has_steps) item = sample > 0 && series.lines[sample] == series.lines[sample - 1] ? item + 1 : 0;
        RowBuilder& row = has_steps ? rows[{point.step, is_kept, is_kept ? 0 : index}]
                                    : rows[{static_cast<double>(index), series.lines[sample], item}];
        if (row.fields.empty()) {
          row.fields = {{"step", has_steps ? Value::number(point.step) : Value()}, {"attempt", {}}};
          if (all) row.fields.push_back({"superseded", Value::boolean(!is_kept)});
          row.first_part = index;
        }
        row.fields[1].value = Value::count(part.number);
        row.set(index, name, Value::number(point.value));
      }
    }
  }
  std::vector<Fields> ordered;
  for (auto& [place, row] : rows) ordered.push_back(std::move(row.fields));
  return ordered;
}

void append_with_trial(TrialId trial, std::vector<Fields> own, std::vector<Fields>& rows) {
  for (Fields& row : own) {
    for (Field& field : row) {
      if (field.name == "trial") field.name = "metrics.trial";
    }
    row.insert(row.begin(), {"trial", Value::text(to_string(trial))});
    rows.push_back(std::move(row));
  }
}

}  // namespace

std::vector<Fields> step_rows(const MetricHistory& history, bool all) {
  std::vector<AttemptSamples> parts;
  for (const MetricHistory::Part& part : history.parts()) {
    parts.push_back({part.number(), &part.raw.samples,
                     [&](const Series& series, double step) { return history.is_kept(part, series, step); }});
  }
  return rows_of_attempts(parts, all);
}

void gather_step_rows(ReadOptions& options, bool all, std::vector<Fields>& rows) {
  options.on_trial = [all, &rows](const RunView& view, TrialRef ref) {
    if (!ref.trial) return;
    Warnings ignored;  // The dataset reports them.
    const MetricHistory history(view.run(), *ref.trial, ref.analysis_keys(), ignored);
    append_with_trial(ref.id(), step_rows(history, all), rows);
  };
  options.on_record = [all, &rows](const Source&, const Row& row, const Samples& samples) {
    append_with_trial(row.trial, rows_of_attempts({{.samples = &samples}}, all), rows);
  };
}

}  // namespace onward
