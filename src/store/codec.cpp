#include "store/codec.h"

#include <algorithm>
#include <bitset>
#include <span>

#include "base/error.h"
#include "base/number.h"
#include "store/field_types.h"
#include "store/schema.h"

namespace onward {
namespace {

std::span<const std::string_view> names_for(Status /*tag*/) { return kStatusNames; }
std::span<const std::string_view> names_for(KillReason /*tag*/) { return kKillReasonNames; }
std::span<const std::string_view> names_for(LogStream /*tag*/) { return kLogStreamNames; }
std::span<const std::string_view> names_for(Cause /*tag*/) { return kCauseNames; }
std::span<const std::string_view> names_for(Isolation /*tag*/) { return kIsolationNames; }
std::span<const std::string_view> names_for(GpuVendor /*tag*/) { return kGpuVendorNames; }
std::span<const std::string_view> names_for(JobEndReason /*tag*/) { return kJobEndReasonNames; }

class FieldWriter {
 public:
  explicit FieldWriter(json::Writer& out) : out_(out) {}

  template <class T>
  void operator()(std::string_view key, const T& value) {
    if (is_blank(value)) return;
    out_.key(key);
    write(value);
  }
  void json(std::string_view key, const std::string& text) { out_.key(key).raw(text); }

  // The schema serves reading too, so it takes references that are not const.
  template <class T>
  void fields_of(const T& value) {
    schema::fields(*this, const_cast<T&>(value));
  }

 private:
  template <class T>
  static bool is_blank(const T& value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (Optional<T>) {
      return !value;
    } else if constexpr (std::integral<T> || Time<T> || (Named<T> && !std::same_as<T, Status>)) {
      return value == T{};
    } else {
      return false;
    }
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::same_as<T, std::string>) {
      out_.string(value);
    } else if constexpr (std::same_as<T, bool>) {
      out_.boolean(value);
    } else if constexpr (std::integral<T>) {
      out_.integer(static_cast<int64_t>(value));
    } else if constexpr (std::same_as<T, double>) {
      out_.number(value);
    } else if constexpr (Time<T>) {
      out_.integer((value - T{}).count());
    } else if constexpr (std::same_as<T, TrialId>) {
      out_.string(to_string(value));
    } else if constexpr (Named<T>) {
      out_.string(names_for(value)[static_cast<size_t>(value)]);
    } else if constexpr (Boxed<T>) {
      write(*value);
    } else if constexpr (Optional<T>) {
      value ? write(*value) : void(out_.null());
    } else if constexpr (List<T>) {
      out_.begin_array();
      for (const auto& item : value) write(item);
      out_.end_array();
    } else if constexpr (Map<T>) {
      out_.begin_object();
      for (const auto& [key, item] : value) {
        out_.key(key);
        write(item);
      }
      out_.end_object();
    } else {
      out_.begin_object();
      fields_of(value);
      out_.end_object();
    }
  }

  json::Writer& out_;
};

class FieldReader {
 public:
  explicit FieldReader(const json::Node& object) : object_(object) {
    for (const json::Node& field : object) may_have_.set(slot_of(field.key));
  }

  template <class T>
  void operator()(std::string_view key, T& value) {
    if (const json::Node* node = may_have_[slot_of(key)] ? object_.find(key) : nullptr) {
      read(*node, value);
    } else {
      value = T{};
    }
  }
  void json(std::string_view key, std::string& text) {
    const json::Node* node = object_.find(key);
    text = node ? node->text : "{}";
  }

 private:
  template <class T>
  static T checked(const json::Node& node, std::optional<T> value) {
    if (!value) throw cannot_go_on("the field '{}' has the unknown value {}.", node.key, node.text);
    return *value;
  }

  template <class T>
  static void read(const json::Node& node, T& value) {
    if constexpr (std::same_as<T, std::string>) {
      value = node.text;
    } else if constexpr (std::same_as<T, bool>) {
      value = node.text == "true";
    } else if constexpr (std::integral<T>) {
      value = static_cast<T>(checked(node, parse_integer(node.text)));
    } else if constexpr (std::same_as<T, double>) {
      value = checked(node, parse_number(node.text));
    } else if constexpr (Time<T>) {
      value = T{} + Duration(checked(node, parse_integer(node.text)));
    } else if constexpr (std::same_as<T, TrialId>) {
      value = TrialId{checked(node, from_hex(node.text))};
    } else if constexpr (Named<T>) {
      const auto names = names_for(value);
      const auto found = std::ranges::find(names, node.text);
      value = checked(
          node, found == names.end() ? std::nullopt : std::optional(static_cast<T>(found - names.begin())));
    } else if constexpr (Boxed<T>) {
      read(node, value.edit());
    } else if constexpr (Optional<T>) {
      if (node.kind != json::Kind::null) read(node, value.emplace());
    } else if constexpr (List<T>) {
      for (const json::Node& item : node) read(item, value.emplace_back());
    } else if constexpr (Map<T>) {
      for (const json::Node& item : node) read(item, value[std::string(item.key)]);
    } else {
      FieldReader nested(node);
      schema::fields(nested, value);
    }
  }

  // Most fields are absent from a record, and this small hash detects that without a search.
  static size_t slot_of(std::string_view key) {
    return key.empty() ? 0 : (key.size() * 37 + uint8_t(key.front()) * 11 + uint8_t(key.back())) % 256;
  }

  const json::Node& object_;
  std::bitset<256> may_have_;
};

template <class Record, size_t kIndex = 0>
std::optional<Record> decode_as(std::string_view type, const json::Node& object) {
  if constexpr (kIndex == std::variant_size_v<Record>) {
    return std::nullopt;
  } else {
    if (type != schema::kType<std::variant_alternative_t<kIndex, Record>>) {
      return decode_as<Record, kIndex + 1>(type, object);
    }
    std::optional<Record> record(std::in_place, std::in_place_index<kIndex>);
    FieldReader reader(object);
    schema::fields(reader, std::get<kIndex>(*record));
    return record;
  }
}

}  // namespace

template <class Record>
void encode(json::Writer& out, const Record& record) {
  std::visit(
      [&]<class Type>(const Type& specific) {
        FieldWriter(out.key("type").string(schema::kType<Type>)).fields_of(specific);
      },
      record);
}

template <class Record>
std::optional<Record> decode(const json::Node& object) {
  const json::Node* type = object.find("type");
  return type ? decode_as<Record>(type->text, object) : std::nullopt;
}

template void encode(json::Writer&, const Header&);
template void encode(json::Writer&, const Event&);
template void encode(json::Writer&, const Order&);
template void encode(json::Writer&, const Report&);
template void encode(json::Writer&, const Request&);
template void encode(json::Writer&, const Notice&);
template std::optional<Header> decode(const json::Node&);
template std::optional<Event> decode(const json::Node&);
template std::optional<Order> decode(const json::Node&);
template std::optional<Report> decode(const json::Node&);
template std::optional<Request> decode(const json::Node&);
template std::optional<Notice> decode(const json::Node&);

}  // namespace onward
