#include "formats/record.h"

#include "base/number.h"
#include "core/diagnosis.h"

namespace onward {

void Record::fail(std::string_view message) {
  const Diagnosis diagnosis = diagnose({{std::string(message)}}, {}, false);
  status = is_out_of_memory(diagnosis.cause) ? Status::oom : Status::failed;
  evidence = diagnosis.line;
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

}  // namespace onward
