// Reads the JSON of JMH. Each fork of a benchmark is a record, and its iterations are that record's samples.

#include <functional>
#include <map>
#include <span>

#include "base/error.h"
#include "base/number.h"
#include "formats/results_format.h"

namespace onward {
namespace {

using ForkScores = std::vector<std::vector<double>>;  // the score of each iteration of each fork

// Says what a score in one of JMH's units is in seconds, or in operations a second.
struct JmhUnit {
  std::string_view suffix;  // "_s" or "_per_s"; empty if the unit is neither
  double scale = 1;
};

JmhUnit jmh_unit(const std::string& unit) {
  static const std::map<std::string, double> seconds{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3},  {"s", 1},
                                                     {"min", 60},  {"hr", 3600}, {"day", 86400}};
  for (const auto& [name, length] : seconds) {
    if (unit == name + "/op") return {"_s", length};
    if (unit == "ops/" + name) return {"_per_s", 1 / length};
  }
  return {};
}

// In the mode `sample`, an iteration is a list of pairs: a time, and how often it was seen.
double mean_of_histogram(const json::Node& histogram) {
  double sum = 0;
  double count = 0;
  for (const json::Node& bin : histogram) {
    const Fields pair = Value::from_json(bin).children();
    if (pair.size() != 2) continue;
    sum += pair[0].value.as_number() * pair[1].value.as_number();
    count += pair[1].value.as_number();
  }
  return sum / count;
}

ForkScores raw_scores(const json::Node& metric) {
  ForkScores forks;
  const json::Node* data = list_at(metric, metric.find("rawDataHistogram") ? "rawDataHistogram" : "rawData");
  if (!data) return forks;
  for (const json::Node& fork : *data) {
    std::vector<double>& scores = forks.emplace_back();
    for (const json::Node& iteration : fork) {
      // An iteration that took no sample has no score.
      if (iteration.kind == json::Kind::array && iteration.size == 1) continue;
      scores.push_back(iteration.kind == json::Kind::array ? mean_of_histogram(iteration)
                                                           : parse_number(iteration.text).value_or(NAN));
    }
  }
  return forks;
}

// JMH can be told to leave out the raw data. The overall score then counts as one launch.
ForkScores scores_of(const json::Node& metric, bool has_raw_data) {
  return has_raw_data ? raw_scores(metric) : ForkScores{{number_at(&metric, "score").value_or(NAN)}};
}

template <class Convert>
void add_scores(const std::string& name, const ForkScores& scores, Convert convert, std::span<Record> forks) {
  // A profiler may have no figure for some forks, and JMH does not say which.
  if (scores.size() != forks.size()) return;
  for (size_t i = 0; i < forks.size(); ++i) {
    for (const double score : scores[i]) forks[i].samples.add(name, convert(score));
    forks[i].average(name);
  }
}

void add_secondary_metric(const json::Node& metric, bool has_raw_data, std::span<Record> forks,
                          ResultsFile& results) {
  const std::string given_unit = text_at(&metric, "scoreUnit");
  const JmhUnit unit = jmh_unit(given_unit);
  // Before version 1.37, a profiler's names start with a middle dot.
  std::string name = replace_all(replace_all(metric.key, ":·", "."), "·", "") + std::string(unit.suffix);
  if (is_one_of(name, "time_s ops_per_s")) name = "secondary." + name;
  add_scores(
      name, scores_of(metric, has_raw_data), [&](double score) { return score * unit.scale; }, forks);
  if (unit.suffix.empty()) results.units[name] = given_unit;
}

Fields jmh_params(const json::Node& result) {
  Fields params;
  for (const char* key : {"benchmark", "mode", "threads"}) {
    if (const json::Node* field = result.find(key)) params.push_back({key, Value::from_json(*field)});
  }
  for (const auto& [key, value] : fields_at(&result, "params")) {
    params.push_back({is_one_of(key, "benchmark mode threads") ? "params." + key : key,
                      param_from_text(value.spelling())});
  }
  return params;
}

bool read_jmh(const json::Node& result, ResultsFile& results) {
  const json::Node* primary = result.find("primaryMetric");
  if (!primary || !result.find("benchmark") || !result.find("mode")) return false;
  const JmhUnit unit = jmh_unit(text_at(primary, "scoreUnit"));
  if (unit.suffix.empty()) {
    throw bad_input("JMH's score for {} has the unit '{}', which Onward does not know.",
                    text_at(&result, "benchmark"), text_at(primary, "scoreUnit"));
  }
  const bool has_raw_data = !raw_scores(*primary).empty();
  const ForkScores scores = scores_of(*primary, has_raw_data);
  results.records.resize(results.records.size() + scores.size(), Record{.params = jmh_params(result)});
  const std::span<Record> forks = std::span(results.records).last(scores.size());

  const bool is_throughput = unit.suffix == "_per_s";
  const std::string name = is_throughput ? "ops_per_s" : "time_s";
  add_scores(
      name, scores, [&](double score) { return score * unit.scale; }, forks);
  // Every mode has a time, so that one metric compares all the benchmarks of a file that mixes modes.
  if (is_throughput) {
    const double threads = number_at(&result, "threads").value_or(1);
    add_scores(
        "time_s", scores, [&](double score) { return threads / (score * unit.scale); }, forks);
  }
  if (results.main_metrics.empty() || !is_throughput) results.main_metrics = {name};
  add_scores("primaryMetric.score", scores, std::identity(), forks);
  if (const json::Node* secondary = result.find("secondaryMetrics")) {
    for (const json::Node& metric : *secondary) add_secondary_metric(metric, has_raw_data, forks, results);
  }
  results.plain_samples.add_line(result);
  return true;
}

}  // namespace

extern const ResultsFormat kJmhFormat{.name = "jmh",
                                      .example = R"([{"benchmark": "Copy.run", "mode": "avgt",
                    "primaryMetric": {"scoreUnit": "us/op", "rawData": [[1.5, 2.5]]}}])",
                                      .read_object = read_jmh,
                                      .advice = "Run JMH with -rf json.",
                                      .table_prefixes = "primaryMetric. secondaryMetrics."};

}  // namespace onward
