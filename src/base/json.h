#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onward::json {

enum class Kind : uint8_t { null, boolean, number, string, array, object };

// A value in a parsed Document. Its children follow it in memory, so it is only ever used by reference.
struct Node {
  class Iterator {
   public:
    explicit Iterator(const Node* node) : node_(node) {}
    const Node& operator*() const { return *node_; }
    void operator++() { node_ += node_->size; }
    bool operator==(const Iterator&) const = default;

   private:
    const Node* node_;
  };

  Kind kind = Kind::null;
  uint32_t size = 1;      // in nodes, counting itself
  std::string_view key;   // when its parent is an object
  std::string_view text;  // a string's content; for anything else, its source

  Iterator begin() const { return Iterator(this + 1); }
  Iterator end() const { return Iterator(this + size); }
  const Node* find(std::string_view name) const;
};

// Parses JSON, with the bare NaN and Infinity of Python, and C's nan and inf. Reusing one avoids allocations.
class Document {
 public:
  // Null if `source` is malformed. The result lasts as long as `source`, and until the next call.
  const Node* parse(std::string_view source);

 private:
  const Node* parse_scratch(std::string_view source);

  std::string scratch_;
  std::vector<Node> nodes_;
};

// Appends compact JSON to a string, and places the commas. Bytes that are not UTF-8 pass through.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  Writer& begin_object() { return open('{'); }
  Writer& end_object() { return close('}'); }
  Writer& begin_array() { return open('['); }
  Writer& end_array() { return close(']'); }
  Writer& key(std::string_view name);
  Writer& string(std::string_view text);
  Writer& integer(int64_t number);
  Writer& number(double number);  // what is not finite becomes a quoted word
  Writer& boolean(bool truth) { return raw(truth ? "true" : "false"); }
  Writer& null() { return raw("null"); }
  Writer& raw(std::string_view json);

 private:
  Writer& open(char bracket);
  Writer& close(char bracket);

  std::string& out_;
  bool needs_comma_ = false;
};

std::string quoted(std::string_view text);

}  // namespace onward::json
