#include "formats/json_objects.h"

#include <fmt/core.h>

#include "formats/dict_lines.h"

namespace onward {
namespace {

// Returns the text from the first line that opens an object, since a tool's output may start with a banner.
std::string_view json_part(std::string_view text) {
  const std::string_view start = trim(text);
  if (start.starts_with('{') ||
      (start.starts_with('[') && contains("{[]", trim(start.substr(1)).substr(0, 1)))) {
    return start;
  }
  const size_t at = text.find("\n{");
  return at == std::string_view::npos ? "" : text.substr(at + 1);
}

}  // namespace

bool holds_json(std::string_view text) { return !json_part(text).empty(); }

void for_each_object(std::string_view text, std::string_view file, Strings& warnings,
                     const std::function<void(const json::Node&)>& visit) {
  json::Document document;
  std::string_view part = json_part(text);
  // The file may hold indented objects, one after another, with other output between them.
  for (const json::Node* next = nullptr;
       part.starts_with("{\n") && (next = document.parse(part.substr(0, part.find("\n}") + 2)));) {
    visit(*next);
    part = json_part(part.substr(part.find("\n}") + 2));
    if (part.empty()) return;
  }
  const json::Node* root = document.parse(part);
  if (root && root->kind == json::Kind::object) return visit(*root);
  if (root) {
    uint64_t others = 0;
    for (const json::Node& item : *root) item.kind == json::Kind::object ? visit(item) : void(++others);
    if (others == 0) return;
    warnings.push_back(fmt::format("{}: left out {} of the array, since only an object names its values.",
                                   file, count_of(others, "item")));
    return;
  }
  // The lines of a document that is cut off may look like objects, but are not its records.
  if (part.starts_with('[') || trim(part.substr(0, part.find('\n'))) == "{") {
    return warnings.push_back(
        fmt::format("{} is cut off or is not valid JSON, so nothing is read from it.", file));
  }
  DictLineParser parser;
  uint64_t number = 0;
  uint64_t malformed = 0;
  uint64_t first_malformed = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (const json::Node* object = parser.parse(line)) {
      visit(*object);
    } else if (trim(line).starts_with('{') && malformed++ == 0) {
      first_malformed = number;
    }
  }
  if (malformed == 0) return;
  warnings.push_back(
      fmt::format("{}:{}: this line is cut off or malformed, and is left out{}.", file, first_malformed,
                  malformed > 1 ? fmt::format(", with {} more", with_commas(malformed - 1)) : ""));
}

}  // namespace onward
