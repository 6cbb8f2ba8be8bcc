#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace onward {

struct Field;
// Named values in the order given: a cell's parameters, a trial's metrics, a map.
using Fields = std::vector<Field>;

// A parameter's or a metric's value. A scalar keeps its spelling, which is what a trial sees.
class Value {
 public:
  enum class Kind : uint8_t { null, boolean, number, text, list, map };

  Value() = default;
  static Value infer(std::string_view spelling);  // as YAML 1.2 reads it unquoted
  static Value text(std::string_view text) { return {Kind::text, std::string(text)}; }
  static Value boolean(bool truth) { return {Kind::boolean, truth ? "true" : "false"}; }
  static Value integer(int64_t number) { return {Kind::number, std::to_string(number)}; }
  static Value count(uint64_t number) { return {Kind::number, std::to_string(number)}; }
  static Value number(double number);
  static Value list(std::vector<Value> items);
  static Value list_of_text(const std::vector<std::string>& items);
  static Value list_of_maps(std::vector<Fields> items);
  static Value map(Fields fields);
  static Value from_json(const json::Node& node);

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  const Fields& children() const;  // a list's have no names

  // As one argument: a list's items joined by commas, a map as JSON.
  std::string spelling() const;
  double as_number() const;
  std::optional<int64_t> as_integer() const;
  bool is_true() const;  // true, or a number but 0

  // Equal for equal values, however they are spelled.
  std::string canonical() const;

  // Strict JSON; with `keep_spelling`, a form from which from_json restores spellings that JSON lacks.
  void write_json(json::Writer& out, bool keep_spelling = false) const;
  std::string to_json() const;

 private:
  Value(Kind kind, std::string spelling) : kind_(kind), spelling_(std::move(spelling)) {}
  Value(Kind kind, Fields children);

  Kind kind_ = Kind::null;
  std::string spelling_ = "null";
  std::shared_ptr<const Fields> children_;
};

struct Field {
  std::string name;
  Value value;
};

const Value* find_field(const Fields& fields, std::string_view name);
void set_field(Fields& fields, std::string_view name, Value value);

std::string to_json(const Fields& fields);

// The form in which parameters are stored: JSON that keeps their spellings.
std::string pack_params(const Fields& params);
Fields unpack_params(std::string_view packed);

// "model=bert batch=8"
std::string describe_params(const Fields& params);

Value number_or_null(std::optional<double> number);
Value text_or_null(std::string_view text);
Value integer_or_null(std::optional<int> number);

}  // namespace onward
