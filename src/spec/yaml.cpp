#include "spec/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "spec/yaml_hints.h"

namespace onward {
namespace {

std::string_view text_of(const yaml_char_t* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

// In nodes, with long text counting as several.
size_t weight_of(const YamlNode& node) {
  size_t weight = 1 + node.text.size() / 256;
  for (const YamlEntry& entry : node.entries) weight += entry.key.size() / 256 + weight_of(entry.node);
  return weight;
}

size_t depth_of(const YamlNode& node) {
  size_t deepest = 0;
  for (const YamlEntry& entry : node.entries) deepest = std::max(deepest, 1 + depth_of(entry.node));
  return deepest;
}

// Builds the tree from libyaml's events, which unlike a ready-made tree keep spellings and repeated keys.
class Parser {
 public:
  explicit Parser(SourceText source) : source_(std::make_shared<const SourceText>(std::move(source))) {
    input_ = with_yaml_escapes(source_->text);
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(input_.data()),
                                 input_.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  YamlNode parse() {
    advance();
    YamlNode root{.place = here()};
    while (advance() == YAML_DOCUMENT_START_EVENT) {
      const SourceLocation start = here();
      advance();
      YamlNode document = take_node(0, false);
      advance();
      if (document.is_null() && document.text.empty()) continue;
      if (!root.is_null()) throw start.error("a second YAML document starts here; a spec is one.");
      root = std::move(document);
    }
    return root;
  }

 private:
  SourceLocation at(const yaml_mark_t& mark) const { return {source_, mark.line + 1}; }
  SourceLocation here() const { return at(event_.start_mark); }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_)) return event_.type;
    if (parser_.error == YAML_READER_ERROR) {
      const auto line = std::count(input_.data(), input_.data() + parser_.problem_offset, '\n');
      throw SourceLocation{source_, static_cast<size_t>(line) + 1}.error(fmt::format("{}.", parser_.problem));
    }
    const SourceLocation start = at(parser_.context ? parser_.context_mark : parser_.problem_mark);
    throw syntax_error(at(parser_.problem_mark), start, parser_.problem,
                       parser_.context ? parser_.context : "");
  }

  YamlNode take_node(size_t depth, bool in_flow) {
    if (depth > kMaxYamlDepth) throw too_deep();
    if (event_.type == YAML_ALIAS_EVENT) return resolve_alias(depth);
    // Anchor and tag are the first two fields of all three kinds of event.
    const std::string anchor(text_of(event_.data.scalar.anchor));
    const std::string_view tag = text_of(event_.data.scalar.tag);
    if (!tag.empty() && !tag.starts_with("tag:yaml.org,2002:")) {
      throw here().error(
          fmt::format("YAML takes '{}' for a tag. Put quotes around a value that starts with '!'.", tag));
    }
    YamlNode node = event_.type == YAML_SCALAR_EVENT ? take_scalar(tag, in_flow) : take_collection(depth);
    if (!anchor.empty()) {
      spend(node);
      anchors_[anchor] = node;
    }
    return node;
  }

  YamlNode take_scalar(std::string_view tag, bool in_flow) const {
    const auto& scalar = event_.data.scalar;
    const bool plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
    YamlNode node{.plain = tag.empty() ? plain : !tag.ends_with(":str"),
                  .text = {reinterpret_cast<const char*>(scalar.value), scalar.length},
                  .place = here()};
    if (node.text.find('\0') != std::string::npos) {
      throw here().error("a NUL byte cannot be passed to a program.");
    }
    if (plain && in_flow && std::ranges::count(node.text, '(') > std::ranges::count(node.text, ')')) {
      if (auto error = split_expression_error(here())) throw std::move(*error);
    }
    return node;
  }

  YamlNode take_collection(size_t depth) {
    const bool is_map = event_.type == YAML_MAPPING_START_EVENT;
    const bool flow = is_map ? event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                             : event_.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    YamlNode node{.kind = is_map ? YamlNode::Kind::map : YamlNode::Kind::list, .place = here()};
    KeyLines key_lines;
    std::vector<YamlNode> merged;
    while (advance() != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
      YamlNode first = take_node(depth + 1, flow);
      if (!is_map) {
        node.entries.edit().push_back({"", first.place, std::move(first)});
        continue;
      }
      if (!first.is_scalar()) throw unquoted_placeholder_error(first.place);
      const auto [earlier, is_new] = key_lines.emplace(first.text, first.place.line);
      if (!is_new) {
        throw first.place.error(
            fmt::format("duplicate key '{}': it is on line {} already. Keep one of the two.", first.text,
                        earlier->second));
      }
      advance();
      YamlNode value = take_node(depth + 1, flow);
      if (first.plain && first.text == "<<") {
        merged.push_back(std::move(value));
      } else {
        node.entries.edit().push_back({std::move(first.text), first.place, std::move(value)});
      }
    }
    for (const YamlNode& defaults : merged) merge_into(node, defaults, key_lines);
    return node;
  }

  using KeyLines = std::unordered_map<std::string, size_t>;

  static void merge_into(YamlNode& map, const YamlNode& defaults, KeyLines& taken) {
    if (defaults.is_scalar()) throw defaults.place.error("'<<' takes a map, or a list of maps.");
    for (const YamlEntry& entry : defaults.entries) {
      if (defaults.is_list()) {
        merge_into(map, entry.node, taken);
      } else if (taken.emplace(entry.key, entry.place.line).second) {
        map.entries.edit().push_back(entry);
      }
    }
  }

  YamlNode resolve_alias(size_t depth) {
    const std::string name(text_of(event_.data.alias.anchor));
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) {
      throw here().error(fmt::format(
          "no anchor '&{}' comes before this. Put quotes around text that starts with '*'.", name));
    }
    spend(anchor->second);
    if (depth + depth_of(anchor->second) > kMaxYamlDepth) throw too_deep();
    return anchor->second;
  }

  void spend(const YamlNode& copied) {
    aliased_nodes_ += weight_of(copied);
    if (aliased_nodes_ <= kMaxAliasedNodes) return;
    throw here().error(
        fmt::format("aliases expand to more than the limit of {} values. Use fewer, or a table.",
                    with_commas(kMaxAliasedNodes)));
  }

  Error too_deep() const {
    return here().error(fmt::format("nesting goes deeper than the limit of {} levels.", kMaxYamlDepth));
  }

  std::shared_ptr<const SourceText> source_;
  std::string input_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, YamlNode> anchors_;
  size_t aliased_nodes_ = 0;
};

}  // namespace

std::string SourceLocation::label() const {
  return source->is_file ? fmt::format("{}:{}", source->name, line) : source->name;
}

std::string_view SourceLocation::line_text() const {
  const auto lines = split(source->text, '\n');
  return line <= lines.size() ? lines[line - 1] : "";
}

Error SourceLocation::error(std::string_view message) const {
  constexpr size_t kMaxWidth = 160;
  if (!source->is_file || trim(line_text()).empty()) return bad_input("{}: {}", label(), message);
  const std::string hint =
      contains(line_text(), kNoBreakSpace) ? fmt::format("\nNote that {}", kNoBreakSpaceHint) : "";
  return bad_input("{}: {}\n{:>5} | {}{}", label(), message, line, shortened(line_text(), kMaxWidth), hint);
}

bool YamlNode::is_null() const { return is_scalar() && value().is(Value::Kind::null); }

const YamlNode* YamlNode::find(std::string_view key) const {
  const auto entry = std::ranges::find(entries, key, &YamlEntry::key);
  return entry == entries.end() ? nullptr : &entry->node;
}

YamlNode* YamlNode::find(std::string_view key) {
  if (!entries.empty()) entries.edit();  // the caller may change what is found
  return const_cast<YamlNode*>(std::as_const(*this).find(key));
}

void YamlNode::erase(std::string_view key) {
  if (!std::as_const(*this).find(key)) return;
  std::erase_if(entries.edit(), [&](const YamlEntry& entry) { return entry.key == key; });
}

Value YamlNode::value() const {
  if (is_scalar()) return plain ? Value::infer(text) : Value::text(text);
  Fields fields;
  std::vector<Value> items;
  for (const YamlEntry& entry : entries) {
    if (is_map()) {
      fields.push_back({entry.key, entry.node.value()});
    } else {
      items.push_back(entry.node.value());
    }
  }
  return is_map() ? Value::map(std::move(fields)) : Value::list(std::move(items));
}

YamlNode parse_yaml(SourceText source) { return Parser(std::move(source)).parse(); }

}  // namespace onward
