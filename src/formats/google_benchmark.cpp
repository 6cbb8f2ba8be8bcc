// Reads the JSON of Google Benchmark. Each repetition of a benchmark is a record. Where the file has only the
// statistics of the repetitions, one record stands for them all.

#include <map>

#include "base/error.h"
#include "formats/results_format.h"

namespace onward {
namespace {

Samples google_figures(const json::Node& run, bool is_aggregate) {
  constexpr std::string_view kNotCounters =
      "family_index per_family_instance_index repetitions repetition_index threads real_time cpu_time";
  static const std::map<std::string, double> units{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  Record record;
  if (const auto unit = units.find(text_at(&run, "time_unit")); unit != units.end()) {
    record.add_number("real_time_s", number_at(&run, "real_time"), unit->second);
    record.add_number("cpu_time_s", number_at(&run, "cpu_time"), unit->second);
  } else if (run.find("time_unit")) {
    throw bad_input("Google Benchmark's {} has the time_unit '{}', which Onward does not know.",
                    text_at(&run, "name"), text_at(&run, "time_unit"));
  }
  for (const json::Node& field : run) {
    // An aggregate's `iterations` counts its repetitions.
    if (field.kind != json::Kind::number || is_one_of(field.key, kNotCounters) ||
        (is_aggregate && field.key == "iterations")) {
      continue;
    }
    record.samples.add(field.key, Value::from_json(field));
  }
  return std::move(record.samples);
}

// Returns the benchmark's name, and the name of the statistic if the entry is an aggregate.
std::pair<std::string, std::string> identify_google_run(const json::Node& run) {
  const std::string name = text_at(&run, "name");
  if (run.find("run_name")) {
    return {text_at(&run, "run_name"),
            text_at(&run, "run_type") == "aggregate" ? text_at(&run, "aggregate_name") : ""};
  }
  // Before version 1.5, only the end of its name marks an aggregate.
  const size_t mark = name.rfind('_');
  const bool is_aggregate = mark != std::string::npos && text_at(&run, "run_type") != "iteration" &&
                            is_one_of(name.substr(mark + 1), "mean median stddev BigO RMS");
  return is_aggregate ? std::pair(name.substr(0, mark), name.substr(mark + 1))
                      : std::pair(name, std::string());
}

// The entries of one benchmark.
struct GoogleEntries {
  std::map<std::string, const json::Node*> aggregates;
  bool has_repetitions = false;
};

std::vector<Aggregate> google_aggregates(const GoogleEntries& entries) {
  const auto figures_of = [&](const char* statistic) {
    const auto found = entries.aggregates.find(statistic);
    return found == entries.aggregates.end() ? Samples() : google_figures(*found->second, true);
  };
  const json::Node* mean = entries.aggregates.at("mean");
  // Repetitions that failed count in `repetitions`, and not in the statistics.
  const double count =
      std::min(number_at(mean, "repetitions").value_or(0), number_at(mean, "iterations").value_or(INFINITY));
  if (!(count >= 2 && count <= UINT32_MAX)) return {};
  const Samples deviations = figures_of("stddev");
  const Samples medians = figures_of("median");
  std::vector<Aggregate> found;
  for (const Series& deviation : deviations.all()) {
    if (deviation.points.empty() || !std::isfinite(deviation.points.front().value)) continue;
    const Series* median = medians.find(deviation.name);
    found.push_back({deviation.name, static_cast<uint32_t>(count), deviation.points.front().value,
                     median && !median->points.empty() ? median->points.front().value : NAN});
  }
  return found;
}

bool read_google_benchmark(const json::Node& document, ResultsFile& results) {
  const json::Node* runs = list_at(document, "benchmarks");
  const json::Node* context = document.find("context");
  if (!runs || !context) return false;
  results.has_name_parts = true;
  std::map<std::string, GoogleEntries> by_name;
  for (const json::Node& run : *runs) {
    const auto [name, statistic] = identify_google_run(run);
    GoogleEntries& entries = by_name[name];
    if (!statistic.empty()) entries.aggregates[statistic] = &run;
    entries.has_repetitions = entries.has_repetitions || statistic.empty();
  }
  Record shared{.host = text_at(context, "host_name"),
                .timestamp = parse_timestamp(text_at(context, "date"))};
  find_commit(*context, shared, results);
  for (const json::Node& run : *runs) {
    const auto [name, statistic] = identify_google_run(run);
    const GoogleEntries& entries = by_name[name];
    if (!statistic.empty() && (statistic != "mean" || entries.has_repetitions)) continue;
    Record& record = results.records.emplace_back(shared);
    record.params = {{"name", Value::text(name)}};
    if (text_at(&run, "error_occurred") == "true") {
      record.fail(text_at(&run, "error_message"));
    } else if (text_at(&run, "skipped") == "true") {
      record.status = Status::skipped;
      record.evidence = text_at(&run, "skip_message");
    } else {
      record.samples = google_figures(run, !statistic.empty());
      if (!statistic.empty()) record.aggregates = google_aggregates(entries);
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
