#include "base/json.h"

#include <fmt/core.h>
// RapidJSON 1.1 adds an offset to a null pointer to find that its empty stack must grow, which is harmless.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/number.h"
#include "base/string_sink.h"
#include "base/text.h"

namespace onward::json {
namespace {

constexpr size_t kMaxDepth = 64;

// Receives the events of RapidJSON's parser, and appends a Node for each value.
// NOLINTBEGIN(readability-identifier-naming): RapidJSON fixes these names.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(std::vector<Node>& nodes, std::string_view source, rapidjson::InsituStringStream& stream)
      : nodes_(nodes), source_(source), stream_(stream) {}

  bool Null() { return add(Kind::null, "null"); }
  bool Bool(bool truth) { return add(Kind::boolean, truth ? "true" : "false"); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(Kind::number, {text, size});
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(Kind::string, {text, size});
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_ = {text, size};
    return true;
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::array); }
  bool EndObject(rapidjson::SizeType /*count*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*count*/) { return close(); }

 private:
  bool add(Kind kind, std::string_view text) {
    nodes_.push_back({kind, 1, key_, text});
    key_ = {};
    return true;
  }
  bool open(Kind kind) {
    if (depth_ == kMaxDepth) return false;
    open_[depth_++] = nodes_.size();
    return add(kind, source_.substr(stream_.Tell() - 1));
  }
  bool close() {
    const size_t index = open_[--depth_];
    Node& node = nodes_[index];
    node.size = static_cast<uint32_t>(nodes_.size() - index);
    node.text.remove_suffix(source_.size() - stream_.Tell());
    return true;
  }

  std::vector<Node>& nodes_;
  std::string_view source_;
  rapidjson::InsituStringStream& stream_;
  std::string_view key_;
  std::array<size_t, kMaxDepth> open_{};
  size_t depth_ = 0;
};
// NOLINTEND(readability-identifier-naming)

// Respells C's nan and inf as RapidJSON's NaN and Inf, which are as long. Returns whether there were any.
bool respell_non_finite(std::string& text) {
  bool found = false;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (in_string && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && is_letter(text[at])) {
      const size_t length =
          std::find_if_not(text.data() + at, text.data() + text.size(), is_letter) - &text[at];
      const std::string_view word(&text[at], length);
      if (is_one_of(word, "nan NAN inf INF")) {
        text.replace(at, length, lower(word) == "nan" ? "NaN" : "Inf");
        found = true;
      }
      at += length - 1;
    }
  }
  return found;
}

bool needs_escape(char c) {
  return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ' || c == '\x7f';
}

// Respells RapidJSON's escapes as Onward's first release wrote them, since trial ids depend on that. Every
// control character but the line feed is \u and four lower-case digits, and so is DEL.
std::string with_released_escapes(std::string_view json) {
  constexpr std::string_view kLetters = "bfrt";
  constexpr std::string_view kMeanings = "\b\f\r\t";
  std::string respelled;
  while (!json.empty()) {
    respelled += take_front(json, json.find_first_of("\\\x7f"));
    if (json.starts_with('\x7f')) {
      take_front(json, 1);
      respelled += "\\u007f";
    } else if (!json.empty()) {
      const std::string_view escape = take_front(json, json[1] == 'u' ? 6 : 2);
      const size_t letter = kLetters.find(escape[1]);
      respelled += letter == std::string_view::npos
                       ? lower(escape)
                       : fmt::format("\\u{:04x}", static_cast<int>(kMeanings[letter]));
    }
  }
  return respelled;
}

}  // namespace

const Node* Node::find(std::string_view name) const {
  for (const Node& child : *this) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

const Node* Document::parse(std::string_view source) {
  scratch_.assign(source);
  if (const Node* root = parse_scratch(source)) return root;
  scratch_.assign(source);
  return respell_non_finite(scratch_) ? parse_scratch(source) : nullptr;
}

const Node* Document::parse_scratch(std::string_view source) {
  constexpr unsigned kFlags =
      rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  nodes_.clear();
  rapidjson::InsituStringStream stream(scratch_.data());
  Builder builder(nodes_, source, stream);
  rapidjson::Reader reader;
  // RapidJSON takes a NUL byte for the end, so check that it read everything.
  if (reader.Parse<kFlags>(stream, builder).IsError() || stream.Tell() != source.size()) return nullptr;
  return nodes_.data();
}

struct Writer::State {
  using Pool = rapidjson::MemoryPoolAllocator<>;
  // The writer's stack of open brackets fits in `stack` up to this depth, and then moves to the heap.
  static constexpr size_t kInlineDepth = 8;
  static constexpr size_t kHeapChunkBytes = 1024;

  explicit State(std::string& out) : sink{out} {}

  StringSink sink;
  alignas(std::max_align_t) std::array<char, 256> stack;
  Pool pool{stack.data(), stack.size(), kHeapChunkBytes};
  rapidjson::Writer<StringSink, rapidjson::UTF8<>, rapidjson::UTF8<>, Pool> writer{sink, &pool, kInlineDepth};
};

Writer::Writer(std::string& out) {
  static_assert(sizeof(State) <= sizeof(storage_));
  state_ = new (storage_.data()) State(out);
}

Writer::~Writer() { state_->~State(); }

Writer& Writer::begin_object() {
  state_->writer.StartObject();
  return *this;
}

Writer& Writer::end_object() {
  state_->writer.EndObject();
  return *this;
}

Writer& Writer::begin_array() {
  state_->writer.StartArray();
  return *this;
}

Writer& Writer::end_array() {
  state_->writer.EndArray();
  return *this;
}

Writer& Writer::string(std::string_view text) {
  std::string& out = state_->sink.text;
  if (std::ranges::none_of(text, needs_escape)) {
    raw("\"");
    out.append(text).push_back('"');
    return *this;
  }
  const size_t start = out.size();
  state_->writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  out.replace(start, std::string::npos, with_released_escapes(std::string_view(out).substr(start)));
  return *this;
}

Writer& Writer::integer(int64_t number) {
  state_->writer.Int64(number);
  return *this;
}

// RapidJSON's own spelling of a double differs from the released one, as in 1e-7 for 1e-07.
Writer& Writer::number(double number) {
  if (!std::isfinite(number)) return raw(json_number(spell_number(number)));
  std::array<char, 32> text{};
  const bool is_whole = number == std::trunc(number) && std::abs(number) < 9e18;
  return is_whole ? integer(static_cast<int64_t>(number))
                  : raw({text.data(), std::to_chars(text.begin(), text.end(), number).ptr});
}

// RapidJSON copies byte by byte, so it is only asked for the comma or the colon, and the text goes in whole.
Writer& Writer::raw(std::string_view json) {
  state_->writer.RawValue("", 0, rapidjson::kStringType);
  state_->sink.text += json;
  return *this;
}

std::string quoted(std::string_view text) {
  std::string out;
  Writer(out).string(text);
  return out;
}

}  // namespace onward::json
