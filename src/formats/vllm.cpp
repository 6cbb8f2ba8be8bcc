// Reads the JSON of `vllm bench serve`, `latency` and `throughput`. Each object is a record, and its figures
// keep vLLM's names.

#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/pattern.h"
#include "formats/results_format.h"

namespace onward {
namespace {

bool has_keys(const json::Node& object, std::string_view keys) {
  return std::ranges::all_of(split_words(keys), [&](std::string_view key) { return object.find(key); });
}

// vLLM writes local time with no zone, as 20250613-002752.
std::optional<Timestamp> vllm_date(const std::string& text) {
  if (text.size() != 15 || text[8] != '-') return parse_timestamp(text);
  const auto part = [&](size_t start) { return text.substr(start, 2); };
  return parse_timestamp(
      fmt::format("{}-{}-{} {}:{}:{}", text.substr(0, 4), part(4), part(6), part(9), part(11), part(13)));
}

// Settings and figures stand side by side. --metadata adds text, and `bench sweep` adds values of any kind
// after `run_number`. Any other unknown number is a setting if it is whole, or as short as 0.95.
bool is_vllm_setting(const json::Node& field, bool follows_run_number, const NamedColumns& named) {
  if (contains(named.params, field.key) || contains(named.metrics, field.key)) {
    return contains(named.params, field.key);
  }
  static const Pattern figure(
      R"(^(mean|median|std|p[\d.]+)_.*_ms$|put$|_per_s(econd)?$|^(total|spec_decode|diffusion|probe)_|^(duration|completed|failed|rtfx|max_concurrent_requests|avg_latency|elapsed_time)$|goodput:$)");
  if (field.kind == json::Kind::array || field.kind == json::Kind::object || figure.is_in(field.key)) {
    return false;
  }
  return field.kind != json::Kind::number || parse_integer(field.text) || field.text.size() <= 4 ||
         follows_run_number || is_one_of(field.key, "request_rate burstiness");
}

// --metadata saves numbers as text. The request rate "inf" stays text, since JSON has no such number.
Value vllm_value(const json::Node& field) {
  return field.kind == json::Kind::string ? param_from_text(field.text) : Value::from_json(field);
}

// vLLM writes 0 for each statistic of a latency that no request had.
bool is_unmeasured_latency(const json::Node& object, std::string_view key) {
  return key.ends_with("_ms") && number_at(&object, fmt::format("mean{}", key.substr(key.find('_')))) == 0.0;
}

// Adds a list that has an item for each request, without the requests that failed.
void add_requests(const json::Node& list, const Fields& errors, Record& record, ResultsFile& results) {
  const bool is_latency = is_one_of(list.key, "ttfts itls latencies server_ttfts");
  size_t request = 0;
  for (const json::Node& item : list) {
    const bool has_error = request < errors.size() && !errors[request].value.spelling().empty();
    ++request;
    if (has_error || (is_latency && parse_number(item.text) == 0)) continue;
    record.samples.add(list.key, Value::from_json(item));
  }
  record.average(list.key);
  if (is_latency || list.key.ends_with("queue_times")) results.units[std::string(list.key)] = "s";
}

void add_vllm_fields(const json::Node& object, const Fields& errors, Record& record, ResultsFile& results) {
  bool follows_run_number = false;
  for (const json::Node& field : object) {
    const std::string key(field.key);
    follows_run_number = follows_run_number || key == "run_number";
    const bool is_label = names_repeat(key) || is_one_of(key, "run_number host timestamp");
    if ((is_label && !contains(results.named.params, key)) || names_commit(key) ||
        is_one_of(key, "errors generated_texts start_times rps_change_events")) {
      continue;
    }
    if (is_vllm_setting(field, follows_run_number, results.named)) {
      record.params.push_back({key, vllm_value(field)});
    } else if (field.kind == json::Kind::array && !key.starts_with("spec_decode")) {
      add_requests(field, errors, record, results);
    } else if (!is_unmeasured_latency(object, key)) {
      record.samples.add(key, vllm_value(field));
    }
  }
}

void check_requests(const json::Node& object, const Fields& errors, Record& record, ResultsFile& results) {
  const double completed = number_at(&object, "completed").value_or(0);
  // Older versions do not count the requests that failed.
  const double failed = number_at(&object, "failed")
                            .value_or(number_at(&object, "num_prompts").value_or(completed) - completed);
  if (!object.find("failed")) record.samples.add("failed", failed);
  if (completed == 0) {
    const std::string error = errors.empty() ? "" : errors.front().value.spelling();
    record.fail(error);
    record.evidence = error.empty() ? "no request succeeded" : "no request succeeded: " + record.evidence;
  } else if (failed > 0 && !contains(results.main_metrics, "failed")) {
    results.main_metrics.emplace_back("failed");
    results.sparse_row_warnings.push_back(
        fmt::format("{} of {} requests failed in vLLM's benchmark, and its latencies are only those of the "
                    "rest. To count such a result as failed, add --require 'failed = 0'.",
                    failed, failed + completed));
  }
}

void describe_vllm_metrics(const Record& record, ResultsFile& results) {
  for (const char* name :
       {record.samples.find("output_throughput") ? "output_throughput" : "request_throughput", "mean_ttft_ms",
        "mean_tpot_ms", "mean_e2el_ms", "avg_latency", "tokens_per_second"}) {
    if (record.samples.find(name)) add_unique(results.main_metrics, name);
  }
  for (const Series& series : record.samples.all()) {
    if (is_one_of(series.name, "duration elapsed_time avg_latency") ||
        series.name.starts_with("percentiles.")) {
      results.units[series.name] = "s";
    }
  }
  results.is_higher_better.insert({{"completed", true}, {"request_goodput", true}, {"failed", false}});
}

bool read_vllm(const json::Node& object, ResultsFile& results) {
  const bool is_serving = has_keys(object, "duration completed request_throughput");
  if (!is_serving && !has_keys(object, "avg_latency latencies percentiles") &&
      !has_keys(object, "elapsed_time num_requests total_num_tokens requests_per_second")) {
    return false;
  }
  Record& record =
      results.records.emplace_back(Record{.host = text_at(&object, "host"),
                                          .accelerator_model = text_at(&object, "accelerator_model"),
                                          .timestamp = vllm_date(text_at(&object, "date"))});
  find_commit(object, record, results);
  const json::Node* error_list = list_at(object, "errors");
  const Fields errors = error_list ? Value::from_json(*error_list).children() : Fields();
  add_vllm_fields(object, errors, record, results);
  describe_vllm_metrics(record, results);
  if (is_serving) check_requests(object, errors, record, results);
  results.plain_samples.append(record.samples);
  for (const auto& [name, value] : record.params) results.plain_samples.add(name, value);
  return true;
}

}  // namespace

extern const ResultsFormat kVllmFormat{
    .name = "vllm",
    .example = R"({"num_prompts": 8, "duration": 4.5, "completed": 8, "request_throughput": 1.75})",
    .read_object = read_vllm,
    .advice = "Run 'vllm bench serve' with --save-result, or 'latency' or 'throughput' with --output-json."};

}  // namespace onward
