// Reads the output of `go test -bench`. Each result line is a record, and so is each failure.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/pattern.h"
#include "base/unicode.h"
#include "formats/go_test_log.h"
#include "formats/json_objects.h"
#include "formats/results_format.h"

namespace onward {
namespace {

// Returns Onward's name for the metric with this unit, and the power of ten by which to scale its values.
std::pair<std::string, int> go_metric(const std::string& unit) {
  static const std::map<std::string, std::pair<std::string, int>> known{
      {"ns/op", {"time_s", -9}},   {"sec/op", {"time_s", 0}},        {"MB/s", {"bytes_per_s", 6}},
      {"B/s", {"bytes_per_s", 0}}, {"B/op", {"allocated_bytes", 0}}, {"allocs/op", {"allocations", 0}}};
  const auto found = known.find(unit);
  return found == known.end() ? std::pair(unit, 0) : found->second;
}

// Splits GOMAXPROCS off the names of runs. Go appends it as "-8" unless it is 1, so a name that ends in a
// number of its own, as "utf-8" does, can be told apart only by the other names.
class ProcsSplitter {
 public:
  explicit ProcsSplitter(const std::vector<GoRun>& runs) {
    for (const GoRun& run : runs) {
      if (run.has_full_name) names_.insert(run.name);
    }
    all_have_suffix_ =
        std::ranges::all_of(names_, [](std::string_view name) { return suffix_of(name).has_value(); });
    for (const std::string_view name : names_) seen_.insert(procs_in(name).value_or(1));
  }

  // Returns the parameters `name` and `procs`, as far as they are known.
  Fields params_of(const GoRun& run) const {
    if (run.name.empty()) return {};
    const auto procs = run.has_full_name ? procs_in(run.name) : std::nullopt;
    Fields params{{"name", Value::text(procs ? without_suffix(run.name) : run.name)}};
    if (run.has_full_name || seen_.size() == 1) {
      params.push_back({"procs", Value::integer(run.has_full_name ? procs.value_or(1) : *seen_.begin())});
    }
    return params;
  }

 private:
  static std::string_view without_suffix(std::string_view name) { return name.substr(0, name.rfind('-')); }
  static std::optional<int64_t> suffix_of(std::string_view name) {
    return contains(name, "-") ? parse_integer(name.substr(name.rfind('-') + 1)) : std::nullopt;
  }

  // A function's name has no dash, and -cpu 1,8 gives each name both without a suffix and with one.
  std::optional<int64_t> procs_in(std::string_view name) const {
    const bool has_procs = all_have_suffix_ || !contains(name, "/") || names_.contains(without_suffix(name));
    return has_procs ? suffix_of(name) : std::nullopt;
  }

  std::set<std::string_view> names_;
  bool all_have_suffix_ = false;
  std::set<int64_t> seen_;
};

void add_go_config(const Fields& config, Record& record, ResultsFile& results) {
  for (const auto& [key, value] : config) {
    const std::string text = value.spelling();
    if (names_commit(key)) {
      record.commit = text;
      results.commit_key = key;
    } else if (key == "date") {
      record.timestamp = parse_timestamp(contains(text, ":") ? text : text + " 00:00:00");
    } else if (key == "cpu") {
      record.accelerator_model = text;
    } else {
      record.params.push_back({is_one_of(key, "name procs") ? "config." + key : key, param_from_text(text)});
    }
  }
}

void add_go_outcome(const GoRun& run, Record& record, ResultsFile& results) {
  if (run.status == Status::failed) return record.fail(run.message.empty() ? "it failed" : run.message);
  record.status = run.status;
  record.evidence = run.message;
  for (const auto& [unit, value] : run.values) {
    const auto [name, power] = go_metric(unit);
    record.samples.add(name, power < 0 ? value / std::pow(10, -power) : value * std::pow(10, power));
    if (name == unit && contains(unit, "/")) results.units.emplace(name, unit);
    if (name == "time_s") results.main_metrics = {name};
  }
  if (run.status == Status::ok) record.samples.add("iterations", run.iterations);
}

// Returns the text in the events of `go test -json`, package by package, or "" for any other file.
std::string output_in_go_events(std::string_view text, std::string_view file, Strings& warnings) {
  static const Pattern header_event(R"(^\{.*"Action":"output",.*"Output":"goos: )");
  if (!header_event.is_in(text)) return "";
  std::map<std::string, size_t> positions;
  Strings packages;
  for_each_object(text, file, warnings, [&](const json::Node& event) {
    const auto [position, is_new] = positions.emplace(text_at(&event, "Package"), packages.size());
    (is_new ? packages.emplace_back() : packages[position->second]) += text_at(&event, "Output");
  });
  return join(packages, "");
}

bool read_go_test(std::string_view text, std::string_view file, ResultsFile& results) {
  const std::string output = output_in_go_events(text, file, results.warnings);
  if (!output.empty()) text = output;
  if (!is_go_test_log(text)) return false;
  const GoTestLog log = parse_go_test_log(replace_all(text, kNoBreakSpace, " "));
  if (log.runs.empty()) return false;
  const ProcsSplitter splitter(log.runs);
  for (const GoRun& run : log.runs) {
    Record& record = results.records.emplace_back(Record{.params = splitter.params_of(run)});
    add_go_config(run.config, record, results);
    add_go_outcome(run, record, results);
    results.is_history = results.is_history || record.timestamp != results.records.front().timestamp;
  }
  results.has_name_parts = true;
  results.is_higher_better["allocations"] = false;
  for (const auto& [unit, is_higher] : log.is_higher_better) {
    results.is_higher_better[go_metric(unit).first] = is_higher;
  }
  if (log.cut_line > 0) {
    results.warnings.push_back(
        fmt::format("{}:{}: the line may be cut off, so its last value is left out.", file, log.cut_line));
  }
  return true;
}

}  // namespace

extern const ResultsFormat kGoTestFormat{
    .name = "go-test",
    .example = "goos: linux\nBenchmarkSum-8 \t 1000\t 43.5 ns/op\t 32 B/op\t 12 hits/op\nPASS\n",
    .read_text = read_go_test,
    .advice = "Run 'go test' with -bench."};

}  // namespace onward
