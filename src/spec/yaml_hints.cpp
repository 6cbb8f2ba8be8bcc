#include "spec/yaml_hints.h"

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"

namespace onward {
namespace {

constexpr size_t kMaxFixedLineBytes = 2000;

std::string yaml_quoted(std::string_view text) {
  const bool doubles_suit = !contains(text, "\"") && !contains(text, "\\");
  return doubles_suit ? fmt::format("\"{}\"", text) : "'" + replace_all(text, "'", "''") + "'";
}

// The length of the scalar at the start of `text`, inside [ ] or { }, as its author meant it.
size_t meant_length(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("{{") && contains(rest, "}}")) {
      i += rest.find("}}") + 1;
    } else if ((text[i] == '\'' || text[i] == '"') && rest.find(text[i], 1) != std::string_view::npos) {
      i += rest.find(text[i], 1);
    } else if (text[i] == '(' || text[i] == ')') {
      depth += text[i] == '(' ? 1 : -1;
    } else if (depth <= 0 &&
               (contains(",]}", rest.substr(0, 1)) || rest.starts_with(": ") || rest.starts_with(" #"))) {
      return i;
    }
  }
  return text.size();
}

std::string with_items_quoted(std::string_view flow) {
  std::string fixed;
  while (!flow.empty() && !flow.starts_with('#')) {
    if (contains("[]{},: ", flow.substr(0, 1)) && !flow.starts_with("{{")) {
      fixed += flow.front();
      flow.remove_prefix(1);
      continue;
    }
    const std::string_view item = trim(flow.substr(0, std::max<size_t>(1, meant_length(flow))));
    const bool is_quoted = item.starts_with('"') || item.starts_with('\'');
    fixed +=
        !is_quoted && (contains(item, "{{") || contains(item, ",")) ? yaml_quoted(item) : std::string(item);
    flow.remove_prefix(std::max<size_t>(1, item.size()));
  }
  return fixed.append(flow);
}

// Where the value starts, after the indentation, any dashes and any key.
size_t value_start(std::string_view line) {
  size_t start = std::min(line.find_first_not_of(' '), line.size());
  while (line.substr(start).starts_with("- ")) {
    start = std::min(line.find_first_not_of(' ', start + 1), line.size());
  }
  const size_t key_end = std::min(line.find_first_of(":[{'\"", start), line.size());
  if (line.substr(key_end).starts_with(": ")) {
    start = std::min(line.find_first_not_of(' ', key_end + 1), line.size());
  }
  return start;
}

bool is_flow(std::string_view value) {
  const bool is_shell_test = value.starts_with("[ -") || value.starts_with("[[ ");
  return !is_shell_test && (value.starts_with('[') || (value.starts_with('{') && !value.starts_with("{{")));
}

// The line with quotes where YAML needs them. `inside_flow`: it continues a [ ] or { } from above.
std::string fixed_line(std::string_view line, bool inside_flow) {
  if (line.size() > kMaxFixedLineBytes) return std::string(line);
  const size_t start = value_start(line);
  const std::string_view value = line.substr(start);
  const std::string head(line.substr(0, start));
  if (inside_flow || is_flow(value)) return head + with_items_quoted(value);
  const std::string_view bare = trim(value.substr(0, value.find(" #")));
  const bool is_quoted =
      bare.size() > 1 && contains("'\"", bare.substr(0, 1)) && bare.find(bare[0], 1) == bare.size() - 1;
  return bare.empty() || is_quoted ? std::string(line)
                                   : head + yaml_quoted(bare) + std::string(value.substr(bare.size()));
}

std::optional<Error> quoting_error(const SourceLocation& place, std::string_view cause, bool inside_flow) {
  const std::string fixed = fixed_line(place.line_text(), inside_flow);
  if (fixed == place.line_text()) return std::nullopt;
  return bad_input("{}\nWrite it with quotes:\n      | {}", place.error(cause).what(), fixed);
}

constexpr std::string_view kMisreadPlaceholder = "YAML takes an unquoted '{{' for the start of a map.";

}  // namespace

Error syntax_error(const SourceLocation& place, const SourceLocation& start, std::string_view problem,
                   std::string_view context) {
  const std::string_view line = place.line_text();
  const std::string_view value = line.substr(value_start(line));
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t") || contains(problem, "tab")) {
    return place.error("a tab is used to indent. YAML allows only spaces there.");
  }
  if (contains(context, "quoted scalar")) {
    if (contains(problem, "escape") || contains(problem, "hexdecimal")) {
      return place.error(
          "inside double quotes, YAML takes '\\' for an escape. Use single quotes, or write '\\\\'.");
    }
    return start.error("the quote that opens here is never closed.");
  }
  const bool inside_flow = contains(context, "flow");
  std::optional<Error> hint;
  if (contains(value, "{{") && (inside_flow || value.starts_with("{{"))) {
    hint = quoting_error(place, kMisreadPlaceholder, inside_flow);
  } else if (contains(problem, "mapping values") && contains(value, ": ")) {
    hint = quoting_error(place, "YAML takes the ': ' inside this value for a second key.", false);
  } else if (!inside_flow && !is_flow(value) && !value.empty() &&
             contains("'\"[@`%&*|>", value.substr(0, 1))) {
    hint =
        quoting_error(place, fmt::format("YAML misreads a value that starts with {}.", value.front()), false);
  }
  if (hint) return *hint;
  if (inside_flow) {
    return start.error(
        fmt::format("the brackets that open here do not close: on line {}, YAML {}.", place.line, problem));
  }
  const SourceLocation& culprit = contains(context, "simple key") ? start : place;
  return culprit.error(
      fmt::format("bad YAML: {}. Check the indentation, and that each key has ': ' after it.", problem));
}

Error unquoted_placeholder_error(const SourceLocation& place) {
  const bool inside_flow = trim(place.line_text()).ends_with(',');
  const auto hint = contains(place.line_text(), "{{") ? quoting_error(place, kMisreadPlaceholder, inside_flow)
                                                      : std::nullopt;
  return hint ? *hint : place.error("a key must be plain text, not a list or a map.");
}

std::optional<Error> split_expression_error(const SourceLocation& place) {
  return quoting_error(place, "inside [ ] or { }, YAML splits this at its comma.", true);
}

std::string with_yaml_escapes(const std::string& text) {
  if (!contains(text, "\\u") || !json::Document().parse(text)) return text;
  const auto unit = [&](size_t at) {
    return text.compare(at, 2, "\\u") == 0 ? from_hex(std::string_view(text).substr(at + 2, 4)).value_or(0)
                                           : 0;
  };
  std::string converted;
  for (size_t at = 0; at < text.size(); ++at) {
    if ((unit(at) & 0xFC00) == 0xD800) {
      converted += fmt::format("\\U{:08x}", 0x10000 + ((unit(at) & 0x3FF) << 10) + (unit(at + 6) & 0x3FF));
      at += 11;
    } else {
      converted += text[at];
      if (text[at] == '\\') converted += text[++at];
    }
  }
  return converted;
}

}  // namespace onward
