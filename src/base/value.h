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
// Named values in the order given, such as a cell's parameters, a trial's metrics, or the entries of a map.
using Fields = std::vector<Field>;

// The value of a parameter or a metric: null, a truth value, a number, text, a list or a map. A scalar keeps
// its spelling, so that a trial sees `1e-3` if the spec says that. It is immutable, so any thread may read
// it.
class Value {
 public:
  enum class Kind : uint8_t { null, boolean, number, text, list, map };

  Value() = default;
  // Returns the value that YAML 1.2 gives this text when it is not in quotes.
  static Value infer(std::string_view spelling);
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
  // Returns the entries of a map, or the items of a list with empty names. A scalar has none.
  const Fields& children() const;

  // Returns the value as one command-line argument. A list's items are joined by commas, and a map is JSON.
  std::string spelling() const;
  // Returns the number, 0 or 1 for a truth value, and NaN for anything else.
  double as_number() const;
  // Returns nothing unless the value is a whole number.
  std::optional<int64_t> as_integer() const;
  // Returns whether the value is true, or a number other than 0 and NaN.
  bool is_true() const;

  // Returns a text that is equal for equal values, however they are spelled. Trial ids are hashes of it.
  std::string canonical() const;

  // Writes strict JSON. With `keep_spelling`, a scalar whose spelling JSON lacks, such as 0x10, is written as
  // an object from which from_json restores it.
  void write_json(json::Writer& out, bool keep_spelling = false) const;
  std::string to_json() const;

 private:
  Value(Kind kind, std::string spelling) : kind_(kind), spelling_(std::move(spelling)) {}
  Value(Kind kind, Fields children);

  Kind kind_ = Kind::null;
  std::string spelling_ = "null";
  std::shared_ptr<const Fields> children_;
};

// A value with its name.
struct Field {
  std::string name;
  Value value;
};

// Returns the value of the first field of this name, or null.
const Value* find_field(const Fields& fields, std::string_view name);
// Replaces the value of the field of this name, or appends the field.
void set_field(Fields& fields, std::string_view name, Value value);

std::string to_json(const Fields& fields);

// Returns parameters in the form in which they are stored: JSON that keeps their spellings.
std::string pack_params(const Fields& params);
// Reverses pack_params. Returns no fields if the text is malformed.
Fields unpack_params(std::string_view packed);

// Returns parameters for a message, as in "model=bert batch=8".
std::string describe_params(const Fields& params);

Value number_or_null(std::optional<double> number);
Value text_or_null(std::string_view text);
Value integer_or_null(std::optional<int> number);

}  // namespace onward
