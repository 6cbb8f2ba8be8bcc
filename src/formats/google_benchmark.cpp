// Reads the JSON of Google Benchmark. Each repetition of a benchmark is a record.

#include <map>

#include "formats/results_format.h"

namespace onward {
namespace {

void add_google_figures(const json::Node& run, Record& record) {
  constexpr std::string_view kNotCounters =
      "family_index per_family_instance_index repetitions repetition_index threads real_time cpu_time";
  static const std::map<std::string, double> units{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  if (const auto unit = units.find(text_at(&run, "time_unit")); unit != units.end()) {
    record.add_number("real_time_s", number_at(&run, "real_time"), unit->second);
    record.add_number("cpu_time_s", number_at(&run, "cpu_time"), unit->second);
  }
  for (const json::Node& field : run) {
    if (field.kind == json::Kind::number && !is_one_of(field.key, kNotCounters)) {
      record.samples.add(field.key, Value::from_json(field));
    }
  }
}

bool read_google_benchmark(const json::Node& document, ResultsFile& results) {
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
        results.records.emplace_back(Record{.params = {{"name", Value::text(name)}},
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

}  // namespace

extern const ResultsFormat kGoogleBenchmarkFormat{
    .name = "google-benchmark",
    .example = R"({"context": {}, "benchmarks": [{"name": "fill", "real_time": 35, "time_unit": "ns"}]})",
    .read_object = read_google_benchmark};

}  // namespace onward
