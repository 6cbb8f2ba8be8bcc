// Reads the JSON of pytest-benchmark. Each test is a record.

#include "formats/cell_values.h"
#include "formats/results_format.h"

namespace onward {
namespace {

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

// Outside a repository, the id is a word such as "unversioned".
std::string pytest_commit(const json::Node* info) {
  const std::string id = text_at(info, "id");
  if (id.empty() || is_one_of(id, "unversioned unknown")) return "";
  return text_at(info, "dirty") == "true" ? id + " with changes" : id;
}

bool read_pytest_benchmark(const json::Node& document, ResultsFile& results) {
  const json::Node* tests = list_at(document, "benchmarks");
  const json::Node* machine = document.find("machine_info");
  if (!tests || !(machine || (tests->size > 1 && (*tests->begin()).find("stats")))) return false;
  for (const json::Node& test : *tests) {
    const Fields params = stable_params(fields_at(&test, "params"), text_at(&test, "param"));
    const std::string name = text_at(&test, "name");
    const std::string full_name = text_at(&test, "fullname");
    Record& record = results.records.emplace_back(
        Record{.params = {{"name", Value::text(params.empty() ? name : name.substr(0, name.find('[')))},
                          {"file", Value::text(full_name.substr(0, full_name.rfind("::" + name)))}},
               .host = text_at(machine, "node"),
               .accelerator_model = text_at(machine ? machine->find("cpu") : nullptr, "brand_raw"),
               .timestamp = parse_timestamp(text_at(&document, "datetime")),
               .commit = pytest_commit(document.find("commit_info"))});
    for (const auto& [key, value] : params) {
      record.params.push_back({is_one_of(key, "name file") ? "params." + key : key, value});
    }
    const json::Node* stats = test.find("stats");
    if (const json::Node* data = stats ? list_at(*stats, "data") : nullptr) {
      record.samples.add("time_s", Value::from_json(*data));
    }
    for (const std::string key : {"mean", "median", "min", "max", "stddev"}) {
      record.add_number(key + "_s", number_at(stats, key));
    }
    for (const char* key : {"ops", "rounds"}) record.add_number(key, number_at(stats, key));
    for (const auto& [key, value] : fields_at(&test, "extra_info")) record.samples.add(key, value);
  }
  return true;
}

}  // namespace

extern const ResultsFormat kPytestBenchmarkFormat{
    .name = "pytest-benchmark",
    .example = R"({"machine_info": {}, "benchmarks": [{"name": "test_sum", "stats": {"mean": 0.25}}]})",
    .read_object = read_pytest_benchmark};

}  // namespace onward
