#include "spec/value_types.h"

#include <cmath>

namespace onward::takes {
namespace {

constexpr const char* kScalarSchema = R"(type: [string, number, boolean, "null"])";
constexpr const char* kDurationSchema =
    R"(type: [string, number, "null"], pattern: "^[0-9.]", minimum: 0, examples: [90s, 1h30m, "01:30:00"])";

std::string integer_schema(int64_t least) {
  return fmt::format(R"(type: [integer, "null"], minimum: {})", least);
}

}  // namespace

ValueType<std::string> text() { return {kScalarSchema, read_text}; }

ValueType<bool> flag() { return {R"(type: [boolean, "null"])", read_boolean}; }

ValueType<uint32_t> count(uint32_t least, uint32_t most) {
  return {integer_schema(least),
          [=](const YamlNode& node, std::string_view key) { return read_count(node, key, least, most); }};
}

ValueType<int64_t> integer(int64_t least, int64_t most) {
  return {integer_schema(least),
          [=](const YamlNode& node, std::string_view key) { return read_integer(node, key, least, most); }};
}

ValueType<double> number(double least, double most, const std::string& wanted) {
  return {fmt::format(R"(type: [number, "null"], minimum: {}{})", least,
                      std::isinf(most) ? "" : fmt::format(", maximum: {}", most)),
          [=](const YamlNode& node, std::string_view key) {
            const double value = read_number(node, key, wanted);
            if (value < least || value > most) throw wrong_type(node, key, wanted);
            return value;
          }};
}

ValueType<Duration> duration() { return {kDurationSchema, read_duration}; }

ValueType<Duration> positive_duration() { return {kDurationSchema, read_positive_duration}; }

ValueType<Duration> duration_from(const std::string& least) {
  return {kDurationSchema, [=](const YamlNode& node, std::string_view key) {
            const Duration value = read_duration(node, key);
            if (value < parse_duration(least)) {
              throw wrong_type(node, key, fmt::format("a duration of {} or more", least));
            }
            return value;
          }};
}

ValueType<CommandText> command() { return {scalar_or_list().schema, read_command}; }

ValueType<size_t> choice(const Strings& names) {
  return {fmt::format("enum: [{}, null]", join(names, ", ")),
          [=](const YamlNode& node, std::string_view key) { return read_choice(node, key, names); }};
}

NodeType scalar() { return node_type(kScalarSchema); }

NodeType amount(int least) {
  return node_type(fmt::format(R"(type: [string, number, "null"], minimum: {})", least));
}

NodeType any_map() { return node_type(R"(type: [object, "null"])"); }

NodeType map_of(const std::string& value_schema) {
  return node_type(fmt::format("{}, additionalProperties: {{{}}}", any_map().schema, value_schema));
}

NodeType scalar_or_list() {
  return node_type(
      fmt::format(R"(type: [string, number, boolean, array, "null"], items: {{{}}})", kScalarSchema));
}

NodeType section_or_list(const NodeType& section) {
  const std::string_view all_but_type = std::string_view(section.schema).substr(any_map().schema.size());
  return node_type(
      fmt::format(R"(type: [object, array, "null"]{}, items: {{{}}})", all_but_type, section.schema));
}

}  // namespace onward::takes
