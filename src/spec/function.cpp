#include "spec/function.h"

#include "base/hash.h"
#include "os/file_system.h"
#include "spec/overlay.h"
#include "spec/pytest_keys.h"

namespace onward {
namespace {

struct FunctionHeader {
  std::string python;
  std::map<std::string, std::string> parts;
};

FunctionHeader parse_function_header(const std::string& line) {
  json::Document document;
  const json::Node* root = document.parse(line);
  if (!root || !root->find("python") || !root->find("parts")) {
    throw bad_input("--function takes a file that Python's onward.run has written.");
  }
  FunctionHeader header{Value::from_json(*root->find("python")).spelling()};
  const Value parts = Value::from_json(*root->find("parts"));
  for (const auto& [name, hash] : parts.children()) header.parts[name] = hash.spelling();
  return header;
}

std::string id_of(const FunctionHeader& header) {
  Hasher hasher;
  for (const auto& [name, hash] : header.parts) hasher.add(name).add(hash);
  return to_hex(hasher.digest());
}

}  // namespace

std::string read_function_header(const std::string& path) {
  const auto start = os::disk().read(path, 0, kMaxSpecBytes);
  if (!start) throw bad_input("there is no file {}.", path);
  std::string header = start->substr(0, start->find('\n'));
  parse_function_header(header);
  return header;
}

std::string function_id(const std::string& header) { return id_of(parse_function_header(header)); }

void expand_function(YamlNode& node, Scenario& scenario, const std::string& header_line) {
  for (const char* key : {"command", "pytest", "config", "args", "resume_args"}) {
    if (const YamlNode* found = given(node, key)) {
      throw found->place.error(
          fmt::format("'{}' cannot be set, because the function takes the place of the command.", key));
    }
  }
  FunctionHeader header = parse_function_header(header_line);
  scenario.launch_spec.function = id_of(header);
  const std::string python = python_of(node).value_or(replace_all(header.python, "{{", "{{{{"));
  set_key(node, "command", Value::list_of_text({python, "-m", "onward._call", scenario.launch_spec.function}),
          node.place);
  scenario.function_parts = std::move(header.parts);

  const YamlNode* resources = given(node, "resources");
  const bool starts_otherwise = given(node, "reuse") || given(node, "preload") || given(node, "trainer") ||
                                (resources && (given(*resources, "ranks") || given(*resources, "nodes")));
  if (!starts_otherwise) set_key(node, "reuse", Value::boolean(true), node.place);
}

}  // namespace onward
