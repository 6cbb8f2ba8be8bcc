#include "formats/benchmark_files.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "formats/cell_values.h"

namespace onward {
namespace {

void add_number(Record& record, std::string_view name, std::optional<double> number, double scale = 1) {
  if (number) record.samples.add(name, *number * scale);
}

void add_google_figures(const json::Node& run, Record& record) {
  constexpr std::string_view kNotCounters =
      "family_index per_family_instance_index repetitions repetition_index threads real_time cpu_time";
  static const std::map<std::string, double> units{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  if (const auto unit = units.find(text_at(&run, "time_unit")); unit != units.end()) {
    add_number(record, "real_time_s", number_at(&run, "real_time"), unit->second);
    add_number(record, "cpu_time_s", number_at(&run, "cpu_time"), unit->second);
  }
  for (const json::Node& field : run) {
    if (field.kind == json::Kind::number && !is_one_of(field.key, kNotCounters)) {
      record.samples.add(field.key, Value::from_json(field));
    }
  }
}

// pytest-benchmark saves an object as its repr, whose address differs in every run. The test's id stands in
// for it: the parameter's own part of the id if that can be told, or else the whole.
Fields stable_params(Fields params, const std::string& id) {
  const auto parts = split(id, '-');
  bool has_own_parts = parts.size() == params.size();
  for (size_t i = 0; i < params.size() && has_own_parts; ++i) {
    const std::string text = params[i].value.spelling();
    has_own_parts = text == parts[i] || contains(text, "UNSERIALIZABLE[");
  }
  for (size_t i = 0; i < params.size() && !id.empty(); ++i) {
    const std::string text = params[i].value.spelling();
    if (without_addresses(text) != text) params[i].value = Value::text(has_own_parts ? parts[i] : id);
  }
  return params;
}

// With --verify the runner times nothing, and only `verification_code` says how the model did.
void judge_xla_line(const json::Node& line, const json::Node& metrics, Record& record) {
  const std::string error = text_at(&metrics, "error");
  const std::string code = text_at(&line, "verification_code");
  const bool skipped_verification = is_one_of(code, "VERIFIER_SKIPPED SKIP_VERIFICATION");
  const bool is_timed = !text_at(&metrics, "total_time").empty();
  if (error == "SKIP" || (error.empty() && skipped_verification && !is_timed)) {
    record.status = Status::skipped;
  } else if (!error.empty()) {
    record.fail(error);
  } else if (!code.empty() && code != "PASS" && !skipped_verification) {
    record.fail("its verification_code is " + code);
  } else if (code.empty() && !is_timed) {
    record.fail("it has no total_time");
  }
}

}  // namespace

bool read_google_benchmark(const json::Node& document, Reading& reading) {
  const json::Node* runs = list_at(document, "benchmarks");
  const json::Node* context = document.find("context");
  if (!runs || !context) return false;
  std::string last_name;
  for (const json::Node& run : *runs) {
    const std::string name = text_at(&run, run.find("run_name") ? "run_name" : "name");
    // Aggregates are no samples, but with --benchmark_report_aggregates_only the mean is all that there is.
    if (text_at(&run, "run_type") == "aggregate" &&
        (name == last_name || text_at(&run, "aggregate_name") != "mean")) {
      continue;
    }
    last_name = name;
    Record& record =
        reading.records.emplace_back(Record{.params = {{"name", Value::text(name)}},
                                            .host = text_at(context, "host_name"),
                                            .timestamp = parse_timestamp(text_at(context, "date"))});
    if (text_at(&run, "error_occurred") == "true") {
      record.fail(text_at(&run, "error_message"));
    } else if (text_at(&run, "skipped") == "true") {
      record.status = Status::skipped;
      record.evidence = text_at(&run, "skip_message");
    } else {
      add_google_figures(run, record);
    }
  }
  return true;
}

bool read_pytest_benchmark(const json::Node& document, Reading& reading) {
  const json::Node* tests = list_at(document, "benchmarks");
  const json::Node* machine = document.find("machine_info");
  if (!tests || !(machine || (tests->size > 1 && (*tests->begin()).find("stats")))) return false;
  for (const json::Node& test : *tests) {
    const Fields params = stable_params(fields_at(&test, "params"), text_at(&test, "param"));
    const std::string name = text_at(&test, "name");
    const std::string full_name = text_at(&test, "fullname");
    Record& record = reading.records.emplace_back(
        Record{.params = {{"name", Value::text(params.empty() ? name : name.substr(0, name.find('[')))},
                          {"file", Value::text(full_name.substr(0, full_name.rfind("::" + name)))}},
               .host = text_at(machine, "node"),
               .accelerator_model = text_at(machine ? machine->find("cpu") : nullptr, "brand_raw"),
               .timestamp = parse_timestamp(text_at(&document, "datetime"))});
    for (const auto& [key, value] : params) {
      record.params.push_back({is_one_of(key, "name file") ? "params." + key : key, value});
    }
    const json::Node* stats = test.find("stats");
    if (const json::Node* data = stats ? list_at(*stats, "data") : nullptr) {
      record.samples.add("time_s", Value::from_json(*data));
    }
    for (const std::string key : {"mean", "median", "min", "max", "stddev"}) {
      add_number(record, key + "_s", number_at(stats, key));
    }
    for (const char* key : {"ops", "rounds"}) add_number(record, key, number_at(stats, key));
    for (const auto& [key, value] : fields_at(&test, "extra_info")) record.samples.add(key, value);
  }
  return true;
}

bool read_pytorch_xla(const json::Node& line, Reading& reading) {
  const json::Node* metrics = line.find("metrics");
  const Fields experiment = fields_at(&line, "experiment");
  if (!metrics || experiment.empty() || fields_at(&line, "model").empty()) return false;
  reading.is_history = true;
  Record& record = reading.records.emplace_back(
      Record{.params = fields_at(&line, "model"),
             .accelerator_model = text_at(line.find("experiment"), "accelerator_model")});
  for (const auto& [name, value] : experiment) set_field(record.params, name, value);
  if (const auto seconds = number_at(&line, "timestamp"); seconds && std::abs(*seconds) < 1e11) {
    record.timestamp = Timestamp(Duration(std::llround(*seconds * 1e6)));
  }
  judge_xla_line(line, *metrics, record);
  for (const auto& [name, value] : fields_at(&line, "metrics")) {
    if (name != "error") record.samples.add(name, value);
    if (name.ends_with("_time")) reading.units[name] = "s";
  }
  return true;
}

bool read_hf_trainer(const json::Node& document, Reading& reading) {
  const json::Node* history = list_at(document, "log_history");
  if (!history) return false;
  Record& record = reading.records.emplace_back();
  for (const json::Node& entry : *history) {
    if (entry.kind == json::Kind::object) record.samples.add_line(entry);
  }
  for (const char* key : {"global_step", "best_metric"}) add_number(record, key, number_at(&document, key));
  for (const Series& series : record.samples.all()) {
    if (series.name.ends_with("_runtime")) reading.units[series.name] = "s";
  }
  return true;
}

bool read_onward_row(const json::Node& row, Reading& reading) {
  const auto status = status_named(text_at(&row, "status"));
  if (!status || !row.find("trial") || !row.find("params") || !row.find("metrics")) return false;
  Record& record = reading.records.emplace_back(
      Record{text_at(&row, "scenario"), fields_at(&row, "params"), *status,
             parse_integer(text_at(&row, "exit_code")), text_at(&row, "evidence"), text_at(&row, "host"),
             text_at(&row, "accelerator_model"), parse_timestamp(text_at(&row, "timestamp"))});
  for (const auto& [name, value] : fields_at(&row, "metrics")) record.samples.add(name, value);
  return true;
}

}  // namespace onward
