#include "analysis/sql_tables.h"

#include "analysis/flat_columns.h"
#include "analysis/metric_history.h"
#include "base/database.h"
#include "formats/lines.h"

namespace onward {
namespace {

// An SQLite table whose rows can be given as named fields.
class NamedTable {
 public:
  NamedTable(Database& database, std::string_view name, std::string_view columns, std::string_view sql)
      : columns_(words_of(columns)),
        insert_(database.create(name, columns_)),
        is_wanted_(contains(lower(sql), name)) {}

  bool is_wanted() const { return is_wanted_; }
  void insert(std::span<const Value> row) const { insert_(row); }

  void insert(const Fields& first, const Fields& second) const {
    std::vector<Value> row;
    for (const std::string& column : columns_) {
      const Value* value = find_field(first, column);
      if (!value) value = find_field(second, column);
      row.push_back(value ? *value : Value());
    }
    insert_(row);
  }

 private:
  Strings columns_;
  Database::Inserter insert_;
  bool is_wanted_;
};

// Creates and fills the tables `attempts`, `metrics` and `telemetry`.
class DetailTables {
 public:
  DetailTables(Database& database, std::string_view sql)
      : attempts_(database, "attempts",
                  "trial attempt status superseded started_at wall_s user_s system_s max_rss_bytes exit_code "
                  "signal cause evidence note start_step end_step world_size resumed_from cloned_from "
                  "checkpoints_saved lost_s host accelerator_model git_commit git_dirty started_warm "
                  "restore_code params "
                  "resources source job warnings image",
                  sql),
        metrics_(database, "metrics", "trial attempt name sample step value source superseded", sql),
        telemetry_(
            database, "telemetry",
            "trial attempt time cpu_s rss_bytes pids uuid memory_used_bytes memory_total_bytes "
            "utilization_percent memory_utilization_percent power_w energy_j temperature_c sm_clock_mhz "
            "memory_clock_mhz throttle_reasons uncorrected_ecc_errors lost processes source node",
            sql) {}

  void add_trial(const RunFolder& run, TrialRef ref) const {
    if (!ref.trial) return;
    const Fields owner{{"trial", Value::text(to_string(ref.id()))}, {"source", Value::text(run.name())}};
    if (attempts_.is_wanted()) {
      for (Fields attempt : history_of(run, *ref.trial, ref.analysis_keys())) {
        for (const Field& measure : Fields(find_field(attempt, "metrics")->children())) {
          attempt.push_back(measure);
        }
        attempts_.insert(owner, attempt);
      }
    }
    if (metrics_.is_wanted()) {
      Warnings ignored_warnings;
      const MetricHistory history(run, *ref.trial, ref.analysis_keys(), ignored_warnings);
      for (const MetricHistory::Part& part : history.parts()) {
        if (part.trial != ref.trial) continue;
        add_samples(ref.id(), part.number(), run.name(), part.raw.samples,
                    [&](const Series& series, double step) { return history.is_kept(part, series, step); });
      }
    }
    for (size_t i = 0; i < ref.trial->launches() && telemetry_.is_wanted(); ++i) {
      add_telemetry(run, ref.trial->attempts[i], {owner[0], owner[1], {"attempt", Value::count(i + 1)}});
    }
  }

  template <class IsKept>
  void add_samples(TrialId trial, size_t attempt, const std::string& source, const Samples& samples,
                   IsKept is_kept) const {
    if (!metrics_.is_wanted()) return;
    std::array<Value, 8> row{
        Value::text(to_string(trial)), Value::count(attempt), {}, {}, {}, {}, Value::text(source)};
    for (const Series& series : samples.all()) {
      row[2] = Value::text(series.name);
      for (size_t i = 0; i < std::max<size_t>(series.points.size(), 1); ++i) {
        row[3] = Value::count(i);
        row[4] = series.points.empty() ? Value() : Value::number(series.points[i].step);
        row[5] = series.points.empty() ? series.last_other : Value::number(series.points[i].value);
        row[7] = Value::boolean(!is_kept(series, series.points.empty() ? kNoStep : series.points[i].step));
        metrics_.insert(row);
      }
    }
  }

 private:
  void add_telemetry(const RunFolder& run, const Attempt& attempt, Fields owner) const {
    uint32_t node = 0;
    for (const AttemptFiles& files : run.files_of_nodes(attempt)) {
      set_field(owner, "node", Value::count(node++));
      for (const std::string& path : {files.telemetry_file(), files.gpu_telemetry_file()}) {
        for_each_line(run.files(), path, [&](const FileLine& line) {
          if (const Fields sample = unpack_params(line.text); !sample.empty()) {
            telemetry_.insert(owner, sample);
          }
        });
      }
    }
  }

  NamedTable attempts_;
  NamedTable metrics_;
  NamedTable telemetry_;
};

void add_trials(Database& database, Dataset& data) {
  std::vector<FlatColumn> columns = flat_columns(data.rows);
  if (columns.size() + 2 > Database::kMaxColumns) {
    columns.resize(Database::kMaxColumns - 2);
    data.warnings.add(
        "columns",
        "there are more metrics than SQLite has columns. The rest are in the JSON column 'metrics'.");
  }
  Strings names;
  for (const FlatColumn& column : columns) names.push_back(column.heading);
  names.insert(names.end(), {"params", "metrics"});
  const Database::Inserter insert = database.create("trials", names);
  std::vector<Value> values;
  for (const Row& row : data.rows) {
    values.clear();
    const IndexedRow indexed(row);
    for (const FlatColumn& column : columns) values.push_back(column.of(indexed));
    values.insert(values.end(), {Value::map(row.params), Value::map(row.metrics)});
    insert(values);
  }
}

Strings with_unique_names(const Strings& names) {
  Strings taken;
  for (const std::string& name : names) {
    std::string unique = name;
    for (int number = 2; contains(taken, unique); ++number) unique = fmt::format("{}_{}", name, number);
    taken.push_back(unique);
  }
  return taken;
}

}  // namespace

SqlResult query_sources(const std::vector<Source>& sources, std::string_view sql, ReadOptions options) {
  Database database;
  const DetailTables details(database, sql);
  options.on_trial = [&](const RunView& view, TrialRef ref) { details.add_trial(view.run(), ref); };
  options.on_record = [&](const Source& source, const Row& row, const Samples& samples) {
    details.add_samples(row.trial, 1, source.path, samples, [](const Series&, double) { return true; });
  };
  Dataset data = Dataset::read(sources, options);
  for (Row& row : data.rows) row.source = data.batches[row.batch].source;
  add_trials(database, data);
  auto [names, rows] = database.query(sql);
  return {with_unique_names(names), std::move(rows), std::move(data)};
}

}  // namespace onward
