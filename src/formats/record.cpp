#include "formats/record.h"

#include <fmt/core.h>

#include "base/number.h"
#include "diagnosis/logs/log_diagnosis.h"

namespace onward {

void Record::add_number(std::string_view name, std::optional<double> number, double scale) {
  if (number) samples.add(name, *number * scale);
}

void Record::average(std::string_view name) {
  if (!samples.find(name)) return;
  Series& series = *samples.series_for(name);
  series.is_list = series.is_averaged = true;
}

void Record::fail(std::string_view message) {
  const Diagnosis diagnosis = diagnose({{std::string(message)}}, {}, false);
  status = is_out_of_memory(diagnosis.cause) ? Status::oom : Status::failed;
  evidence = diagnosis.line;
}

void Record::exit_with(std::optional<int> code) {
  exit_code = code;
  if (code != 0) fail(code ? fmt::format("exit code {}", *code) : "killed by a signal");
}

const json::Node* list_at(const json::Node& object, std::string_view key) {
  const json::Node* list = object.find(key);
  return list && list->kind == json::Kind::array ? list : nullptr;
}

std::string text_at(const json::Node* object, std::string_view key) {
  const json::Node* field = object ? object->find(key) : nullptr;
  return std::string(field && field->kind != json::Kind::null ? field->text : "");
}

std::optional<double> number_at(const json::Node* object, std::string_view key) {
  return parse_number(text_at(object, key));
}

Fields fields_at(const json::Node* object, std::string_view key) {
  const json::Node* field = object ? object->find(key) : nullptr;
  return field && field->kind == json::Kind::object ? Value::from_json(*field).children() : Fields();
}

Value param_from_text(std::string_view text) {
  const Value value = Value::infer(text);
  return value.is(Value::Kind::null) ? Value::text(text) : value;
}

void find_commit(const json::Node& object, Record& record, ResultsFile& results) {
  for (const json::Node& field : object) {
    if (field.kind != json::Kind::string || !names_commit(field.key)) continue;
    record.commit = field.text;
    results.commit_key = field.key;
  }
}

}  // namespace onward
