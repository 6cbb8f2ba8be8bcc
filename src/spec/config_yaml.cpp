#include "spec/config_yaml.h"

#include <yaml.h>

#include <set>

#include "base/error.h"

namespace onward {
namespace {

constexpr size_t kMaxConfigDepth = 100;

std::string from_libyaml(const yaml_char_t* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

const yaml_char_t* to_libyaml(const std::string& text) {
  return reinterpret_cast<const yaml_char_t*>(text.c_str());
}

const yaml_char_t* null_if_empty(const std::string& text) {
  return text.empty() ? nullptr : to_libyaml(text);
}

class ConfigReader {
 public:
  ConfigReader(const std::string& text, const std::string& file) : file_(file) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, to_libyaml(text), text.size());
  }
  ConfigReader(const ConfigReader&) = delete;
  ConfigReader& operator=(const ConfigReader&) = delete;
  ~ConfigReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  ConfigTree read() {
    advance();
    if (advance() == YAML_STREAM_END_EVENT) return {};
    advance();
    tree_.root = take_node(0);
    advance();
    if (advance() != YAML_STREAM_END_EVENT) throw error("a second YAML document starts here");
    return std::move(tree_);
  }

 private:
  Error error(std::string_view problem) const {
    return bad_input("{}:{}: {}.", file_, event_.start_mark.line + 1, problem);
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_)) return event_.type;
    throw bad_input("{}:{}: {}.", file_, parser_.problem_mark.line + 1, parser_.problem);
  }

  ConfigNode take_node(size_t depth) {
    if (depth > kMaxConfigDepth) {
      throw error(fmt::format("nesting goes deeper than the limit of {}", kMaxConfigDepth));
    }
    if (event_.type == YAML_ALIAS_EVENT) {
      const std::string anchor = from_libyaml(event_.data.alias.anchor);
      if (!tree_.anchored.contains(anchor)) {
        throw error(fmt::format("no anchor '&{}' ends before this", anchor));
      }
      return {ConfigNode::Kind::alias, anchor};
    }
    // The anchor and the tag are the first two fields of all three other kinds of event.
    const auto& scalar = event_.data.scalar;
    ConfigNode node{.tag = from_libyaml(scalar.tag), .anchor = from_libyaml(scalar.anchor)};
    if (event_.type == YAML_SCALAR_EVENT) {
      node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
      node.is_quoted = scalar.style != YAML_PLAIN_SCALAR_STYLE;
    } else {
      const bool is_map = event_.type == YAML_MAPPING_START_EVENT;
      node.kind = is_map ? ConfigNode::Kind::map : ConfigNode::Kind::list;
      while (advance() != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        node.children.push_back(take_node(depth + 1));
      }
    }
    if (!node.anchor.empty() && !tree_.anchored.emplace(node.anchor, node).second) {
      throw error(fmt::format("the anchor '&{}' is defined twice", node.anchor));
    }
    return node;
  }

  const std::string& file_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  ConfigTree tree_;
};

class ConfigWriter {
 public:
  explicit ConfigWriter(const ConfigTree& tree) : tree_(tree) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_output(
        &emitter_,
        [](void* out, unsigned char* bytes, size_t size) {
          static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
          return 1;
        },
        &out_);
    yaml_emitter_set_unicode(&emitter_, 1);
  }
  ConfigWriter(const ConfigWriter&) = delete;
  ConfigWriter& operator=(const ConfigWriter&) = delete;
  ~ConfigWriter() { yaml_emitter_delete(&emitter_); }

  std::string write() {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    write_node(tree_.root);
    emit(yaml_document_end_event_initialize(&event_, 1));
    emit(yaml_stream_end_event_initialize(&event_));
    return std::move(out_);
  }

 private:
  void emit(int is_initialized) {
    if (!is_initialized || !yaml_emitter_emit(&emitter_, &event_)) {
      throw bad_input("a value cannot be written as YAML, perhaps because it is not UTF-8.");
    }
  }

  // An edit may have removed the node that an alias names, or have copied one with its anchor.
  void write_node(const ConfigNode& node) {
    if (node.kind == ConfigNode::Kind::alias) {
      if (!written_.contains(node.text)) return write_node(tree_.anchored.at(node.text));
      return emit(yaml_alias_event_initialize(&event_, to_libyaml(node.text)));
    }
    const yaml_char_t* anchor = written_.insert(node.anchor).second ? null_if_empty(node.anchor) : nullptr;
    const yaml_char_t* tag = null_if_empty(node.tag);
    const int has_no_tag = tag ? 0 : 1;
    if (node.kind == ConfigNode::Kind::scalar) {
      return emit(yaml_scalar_event_initialize(
          &event_, anchor, tag, to_libyaml(node.text), static_cast<int>(node.text.size()), has_no_tag,
          has_no_tag, node.is_quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE));
    }
    const bool is_map = node.kind == ConfigNode::Kind::map;
    emit(is_map
             ? yaml_mapping_start_event_initialize(&event_, anchor, tag, has_no_tag, YAML_BLOCK_MAPPING_STYLE)
             : yaml_sequence_start_event_initialize(&event_, anchor, tag, has_no_tag,
                                                    YAML_BLOCK_SEQUENCE_STYLE));
    for (const ConfigNode& child : node.children) write_node(child);
    emit(is_map ? yaml_mapping_end_event_initialize(&event_) : yaml_sequence_end_event_initialize(&event_));
  }

  const ConfigTree& tree_;
  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::set<std::string> written_;  // The anchors that have been written.
  std::string out_;
};

}  // namespace

ConfigTree parse_config_yaml(const std::string& text, const std::string& file) {
  return ConfigReader(text, file).read();
}

std::string write_config_yaml(const ConfigTree& tree) { return ConfigWriter(tree).write(); }

}  // namespace onward
