#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onward::json {

enum class Kind : uint8_t { null, boolean, number, string, array, object };

// One value in a parsed Document. Iterating over it gives the items of an array or the fields of an object.
// Its children follow it in memory, so it must be used by reference, and never copied.
struct Node {
  // Steps from one child to the next, skipping their descendants.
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
  uint32_t size = 1;      // the number of nodes in its subtree, counting itself
  std::string_view key;   // its name, if its parent is an object
  std::string_view text;  // a string's content; for anything else, its source

  Iterator begin() const { return Iterator(this + 1); }
  Iterator end() const { return Iterator(this + size); }
  // Returns the first field of this name, or null.
  const Node* find(std::string_view name) const;
};

// Parses JSON, and owns the resulting nodes. It also accepts the bare NaN and Infinity of Python, and C's nan
// and inf. Reusing one Document avoids allocations. One thread may use it at a time.
class Document {
 public:
  // Returns the root, or null if `source` is malformed. The result is valid as long as `source` is, and until
  // the next call.
  const Node* parse(std::string_view source);

 private:
  const Node* parse_scratch(std::string_view source);

  std::string scratch_;
  std::vector<Node> nodes_;
};

// Appends one compact JSON value to a string, which must outlive the writer. The text is in the string as
// soon as each call returns, apart from the colon after a key. Bytes that are not UTF-8 pass through. Trial
// ids are hashes of this output, so its spelling must never change. One thread may use a writer at a time.
class Writer {
 public:
  explicit Writer(std::string& out);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  Writer& begin_object();
  Writer& end_object();
  Writer& begin_array();
  Writer& end_array();
  Writer& key(std::string_view name) { return string(name); }
  Writer& string(std::string_view text);
  Writer& integer(int64_t number);
  // Writes the shortest spelling that reads back the same, or "NaN", "Infinity" or "-Infinity" in quotes.
  Writer& number(double number);
  Writer& boolean(bool truth) { return raw(truth ? "true" : "false"); }
  Writer& null() { return raw("null"); }
  // Writes a value that is already JSON.
  Writer& raw(std::string_view json);

 private:
  struct State;

  // RapidJSON's writer is built in place here, which keeps both its headers and an allocation from callers.
  alignas(std::max_align_t) std::array<std::byte, 448> storage_;
  State* state_;
};

// Returns `text` as a JSON string, with its quotes.
std::string quoted(std::string_view text);

}  // namespace onward::json
