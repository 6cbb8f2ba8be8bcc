// Reads the JSON of hyperfine 1 and 2. Each run of a command is a record.

#include <map>

#include "base/error.h"
#include "formats/results_format.h"

namespace onward {
namespace {

Fields items_at(const json::Node& object, std::string_view key) {
  const json::Node* list = list_at(object, key);
  return list ? Value::from_json(*list).children() : Fields();
}

// Two results may share a command, and differ only in their name or environment.
Fields hyperfine_params(const json::Node& result) {
  Fields params{{"command", Value::text(text_at(&result, "command"))}};
  if (const std::string name = text_at(&result, "name"); !name.empty()) {
    params.push_back({"name", Value::text(name)});
  }
  for (const auto& [name, given] : fields_at(&result, "parameters")) {
    const Value* inner = find_field(given.children(), "value");
    set_field(params, name, Value::infer((inner ? *inner : given).spelling()));
  }
  for (const auto& [name, value] : fields_at(&result, "environment")) {
    set_field(params, "env." + name, Value::infer(value.spelling()));
  }
  return params;
}

void add_version_1_runs(const json::Node& result, ResultsFile& results) {
  const Fields params = hyperfine_params(result);
  const Fields times = items_at(result, "times");
  const Fields codes = items_at(result, "exit_codes");
  const Fields memory = items_at(result, "memory_usage_byte");
  for (size_t i = 0; i < times.size(); ++i) {
    Record& record = results.records.emplace_back(Record{.params = params});
    record.samples.add("wall_s", Value::infer(times[i].value.spelling()));
    if (i < memory.size() && memory[i].value.is_true()) record.samples.add("max_rss_bytes", memory[i].value);
    for (const std::string mode : {"user", "system"}) {
      if (const auto mean = number_at(&result, mode)) record.samples.add("mean_" + mode + "_s", *mean);
    }
    if (i < codes.size()) record.exit_with(parse_integer(codes[i].value.spelling()));
  }
}

void add_quantity(const json::Node& quantity, Record& record) {
  // Onward's name for each, and the unit that this name promises.
  static const std::map<std::string_view, std::pair<std::string_view, std::string_view>> known{
      {"time_wall_clock", {"wall_s", "second"}},
      {"time_cpu", {"cpu_s", "second"}},
      {"time_user", {"user_s", "second"}},
      {"time_system", {"system_s", "second"}},
      {"memory_peak_resident", {"max_rss_bytes", "byte"}}};
  const auto value = number_at(&quantity, "value");
  if (!value) return;
  const auto found = known.find(quantity.key);
  if (found == known.end()) return record.samples.add(quantity.key, *value);
  const auto [name, unit] = found->second;
  if (text_at(&quantity, "unit") != unit) {
    throw bad_input("hyperfine's {} has the unit '{}', and Onward knows only '{}'.", quantity.key,
                    text_at(&quantity, "unit"), unit);
  }
  record.samples.add(name, *value);
}

void add_version_2_runs(const json::Node& result, std::optional<Timestamp> start, ResultsFile& results) {
  const Fields params = hyperfine_params(result);
  const json::Node* runs = list_at(result, "measurements");
  if (!runs) {
    throw bad_input("hyperfine's result for {} has no list of measurements.", describe_params(params));
  }
  for (const json::Node& run : *runs) {
    Record& record = results.records.emplace_back(Record{.params = params, .timestamp = start});
    for (const json::Node& quantity : run) add_quantity(quantity, record);
    if (run.find("exit_code")) record.exit_with(parse_integer(text_at(&run, "exit_code")));
  }
}

bool read_hyperfine(const json::Node& document, ResultsFile& results) {
  const json::Node* commands = list_at(document, "results");
  if (!commands) return false;
  const json::Node* first = commands->size > 1 ? &*commands->begin() : nullptr;
  // Any tool may write an empty list of that name beside its own figures.
  if (!first) return document.size == 2 || document.find("schema_version");
  if (list_at(*first, "times")) {
    for (const json::Node& result : *commands) add_version_1_runs(result, results);
    return true;
  }
  const std::string version = text_at(&document, "schema_version");
  if (version.empty() || !first->find("command")) return false;
  if (version != "2") {
    throw bad_input(
        "this is hyperfine's JSON with schema_version {}, and Onward reads only versions 1 and 2.", version);
  }
  const auto start = parse_timestamp(text_at(document.find("metadata"), "start_time"));
  for (const json::Node& result : *commands) add_version_2_runs(result, start, results);
  return true;
}

}  // namespace

extern const ResultsFormat kHyperfineFormat{
    .name = "hyperfine",
    .example = R"({"results": [{"command": "true", "times": [0.25], "exit_codes": [0]}]})",
    .read_object = read_hyperfine};

}  // namespace onward
