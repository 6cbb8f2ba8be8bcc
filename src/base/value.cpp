#include "base/value.h"

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/shell_quote.h"
#include "base/text.h"

namespace onward {
namespace {

constexpr std::string_view kSpelledKey = "$spelled";

void write_fields(json::Writer& out, const Fields& fields, bool keep_spelling) {
  out.begin_object();
  for (const Field& field : fields) field.value.write_json(out.key(field.name), keep_spelling);
  out.end_object();
}

std::string fields_as_json(const Fields& fields, bool keep_spelling) {
  std::string text;
  json::Writer out(text);
  write_fields(out, fields, keep_spelling);
  return text;
}

Fields children_of(const json::Node& node) {
  Fields children;
  for (const json::Node& child : node) children.push_back({std::string(child.key), Value::from_json(child)});
  return children;
}

}  // namespace

Value::Value(Kind kind, Fields children)
    : kind_(kind), children_(std::make_shared<const Fields>(std::move(children))) {}

Value Value::infer(std::string_view spelling) {
  Kind kind = Kind::text;
  if (spells_number(spelling)) {
    kind = Kind::number;
  } else if (spelling.empty() || is_one_of(spelling, "null Null NULL ~")) {
    kind = Kind::null;
  } else if (is_one_of(spelling, "true True TRUE false False FALSE")) {
    kind = Kind::boolean;
  }
  return {kind, std::string(spelling)};
}

Value Value::number(double number) { return {Kind::number, spell_number(number)}; }

Value Value::list(std::vector<Value> items) {
  Fields children;
  children.reserve(items.size());
  for (Value& item : items) children.push_back({"", std::move(item)});
  return {Kind::list, std::move(children)};
}

Value Value::list_of_text(const std::vector<std::string>& items) {
  Fields children;
  for (const std::string& item : items) children.push_back({"", text(item)});
  return {Kind::list, std::move(children)};
}

Value Value::list_of_maps(std::vector<Fields> items) {
  Fields children;
  for (Fields& item : items) children.push_back({"", map(std::move(item))});
  return {Kind::list, std::move(children)};
}

Value Value::map(Fields fields) { return {Kind::map, std::move(fields)}; }

Value Value::from_json(const json::Node& node) {
  switch (node.kind) {
    case json::Kind::null:
      return {};
    case json::Kind::boolean:
      return boolean(node.text == "true");
    case json::Kind::number:
      if (is_digit(node.text.back())) return {Kind::number, std::string(node.text)};
      return number(contains(node.text, "NaN") ? NAN : node.text.starts_with('-') ? -INFINITY : INFINITY);
    case json::Kind::string:
      return text(node.text);
    case json::Kind::array:
      return {Kind::list, children_of(node)};
    case json::Kind::object:
      break;
  }
  if (node.size == 2 && (*node.begin()).key == kSpelledKey) return infer((*node.begin()).text);
  return map(children_of(node));
}

const Fields& Value::children() const {
  static const Fields none;
  return children_ ? *children_ : none;
}

std::string Value::spelling() const {
  if (is(Kind::map)) return to_json();
  if (!is(Kind::list)) return spelling_;
  Strings items;
  for (const Field& item : children()) {
    items.push_back(item.value.children_ ? item.value.to_json() : item.value.spelling_);
  }
  return join(items, ",");
}

double Value::as_number() const {
  if (is(Kind::boolean)) return is_true() ? 1 : 0;
  return is(Kind::number) ? number_value(spelling_) : NAN;
}

std::optional<int64_t> Value::as_integer() const {
  if (!is(Kind::number)) return std::nullopt;
  if (const auto exact = parse_integer(spelling_)) return exact;
  return parse_integer(spell_number(as_number()));
}

bool Value::is_true() const {
  if (is(Kind::boolean)) return spelling_.front() == 't' || spelling_.front() == 'T';
  return is(Kind::number) && std::abs(as_number()) > 0;
}

std::string Value::canonical() const {
  switch (kind_) {
    case Kind::null:
      return "null";
    case Kind::boolean:
      return is_true() ? "true" : "false";
    case Kind::number:
      return canonical_number(spelling_);
    case Kind::text:
      return json::quoted(spelling_);
    case Kind::list:
    case Kind::map:
      break;
  }
  Strings parts;
  for (const Field& child : children()) {
    parts.push_back((is(Kind::map) ? json::quoted(child.name) + ":" : "") + child.value.canonical());
  }
  if (is(Kind::list)) return "[" + join(parts, ",") + "]";
  std::ranges::sort(parts);
  return "{" + join(parts, ",") + "}";
}

void Value::write_json(json::Writer& out, bool keep_spelling) const {
  if (is(Kind::text)) {
    out.string(spelling_);
  } else if (is(Kind::map)) {
    write_fields(out, children(), keep_spelling);
  } else if (is(Kind::list)) {
    out.begin_array();
    for (const Field& item : children()) item.value.write_json(out, keep_spelling);
    out.end_array();
  } else {
    const std::string json = is(Kind::number) ? json_number(spelling_) : canonical();
    if (keep_spelling && json != spelling_) {
      out.begin_object().key(kSpelledKey).string(spelling_).end_object();
    } else {
      out.raw(json);
    }
  }
}

std::string Value::to_json() const {
  std::string text;
  json::Writer out(text);
  write_json(out);
  return text;
}

const Value* find_field(const Fields& fields, std::string_view name) {
  const auto field = std::ranges::find(fields, name, &Field::name);
  return field == fields.end() ? nullptr : &field->value;
}

void set_field(Fields& fields, std::string_view name, Value value) {
  const auto field = std::ranges::find(fields, name, &Field::name);
  if (field == fields.end()) {
    fields.push_back({std::string(name), std::move(value)});
  } else {
    field->value = std::move(value);
  }
}

std::string to_json(const Fields& fields) { return fields_as_json(fields, false); }

std::string pack_params(const Fields& params) { return fields_as_json(params, true); }

Fields unpack_params(std::string_view packed) {
  json::Document document;
  const json::Node* root = document.parse(packed);
  return root ? children_of(*root) : Fields();
}

std::string describe_params(const Fields& params) {
  Strings parts;
  for (const Field& param : params) parts.push_back(param.name + "=" + shell_quote(param.value.spelling()));
  return join(parts, " ");
}

Value number_or_null(std::optional<double> number) { return number ? Value::number(*number) : Value(); }

Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value::text(text); }

Value integer_or_null(std::optional<int> number) { return number ? Value::integer(*number) : Value(); }

}  // namespace onward
