#include "spec/pytest_keys.h"

#include "spec/command_builder.h"
#include "spec/value_types.h"

namespace onward {
namespace {

constexpr size_t kMaxTestCells = 1'000'000;

YamlNode yaml_of(const Value& value, const SourceLocation& place) {
  if (!value.is(Value::Kind::list) && !value.is(Value::Kind::map)) {
    return {.plain = !value.is(Value::Kind::text), .text = value.spelling(), .place = place};
  }
  YamlNode node{.kind = value.is(Value::Kind::map) ? YamlNode::Kind::map : YamlNode::Kind::list,
                .place = place};
  for (const Field& child : value.children()) {
    node.entries.edit().push_back({child.name, place, yaml_of(child.value, place)});
  }
  return node;
}

std::string read_constant(const YamlNode& node, std::string_view key) {
  std::string text = read_text(node, key);
  if (!contains(text, "{{")) return text;
  throw node.place.error(fmt::format(
      "the tests are collected once, so '{}' takes no placeholder. Give each value a scenario, or pass it "
      "through 'env'.",
      key));
}

// Returns the variables of `env` that are the same for all trials.
std::vector<Variable> constant_variables(const YamlNode& scenario) {
  const Fields constants =
      given(scenario, "params") ? given(scenario, "params")->value().children() : Fields();
  std::vector<Variable> variables;
  for (const YamlEntry& entry :
       given(scenario, "env") ? read_map(*given(scenario, "env"), "env") : std::vector<YamlEntry>()) {
    const Template value = at_node(entry.node, [&] { return Template::parse(entry.node.text); });
    if (!std::ranges::all_of(value.placeholders,
                             [&](const Placeholder& p) { return find_field(constants, p.name); })) {
      continue;
    }
    const auto lookup = [&](const std::string& name) { return *find_field(constants, name); };
    variables.push_back({entry.key, entry.node.is_null() && !entry.node.text.empty()
                                        ? std::nullopt
                                        : fill_variable(value, lookup)});
  }
  return variables;
}

std::vector<Value> collected_tests(const YamlNode& scenario, const Strings& argv, SpecSource& source,
                                   const SpecFolder* folder) {
  const std::vector<Variable> variables = constant_variables(scenario);
  Strings key = argv;
  for (const auto& [name, value] : variables) key.push_back(value ? name + "=" + *value : name);
  const auto [recorded, is_new] = source.collected_tests.try_emplace(Value::list_of_text(key).to_json());
  if (is_new && !folder) throw cannot_go_on("the run's record of its spec lacks the tests.");
  if (is_new) {
    recorded->second = at_node(*scenario.find("pytest"), [&] { return folder->tests(argv, variables); });
  }
  json::Document document;
  const json::Node* list = document.parse(recorded->second);
  if (!list) throw cannot_go_on("the list of tests cannot be read.");
  std::vector<Value> tests;
  for (const json::Node& test : *list) tests.push_back(Value::from_json(test));
  return tests;
}

std::vector<Value> crossed(const std::vector<Value>& cells, const YamlEntry& axis) {
  const std::vector<const YamlNode*> values = read_items(axis.node);
  if (values.empty() || cells.size() * values.size() > kMaxTestCells) {
    throw axis.place.error(fmt::format("the tests times the matrix must come to between 1 and {} cells.",
                                       with_commas(kMaxTestCells)));
  }
  // The axis varies slowest, because a variable that changes takes a new process.
  std::vector<Value> all;
  for (const YamlNode* value : values) {
    for (const Value& cell : cells) {
      Fields params = cell.children();
      params.push_back({axis.key, value->value()});
      all.push_back(Value::map(std::move(params)));
    }
  }
  return all;
}

void check_own_names(const YamlNode& scenario, const std::vector<Value>& tests) {
  for (const char* section : {"params", "matrix", "computed"}) {
    for (const YamlEntry& entry :
         given(scenario, section) ? read_map(*given(scenario, section), section) : std::vector<YamlEntry>()) {
      if (std::ranges::none_of(tests,
                               [&](const Value& test) { return find_field(test.children(), entry.key); })) {
        continue;
      }
      throw entry.place.error(fmt::format(
          "'{}' is a parameter of the tests already. To choose among its values, use --where or 'skip_if'.",
          entry.key));
    }
  }
}

}  // namespace

const std::vector<KeyInfo>& pytest_key_infos() {
  static const std::vector<KeyInfo> infos{
      {"pytest", takes::scalar_or_list().schema,
       "Arguments of pytest, in place of a command. Each collected test is a cell."},
      {"python", takes::scalar().schema, "The Python that runs pytest"}};
  return infos;
}

Strings expand_pytest(YamlNode& scenario, SpecSource& source, const SpecFolder* folder) {
  const YamlNode* python = given(scenario, "python");
  if (!given(scenario, "pytest")) {
    if (python) throw python->place.error("'python' is for 'pytest'. Name it in the command instead.");
    return {};
  }
  const SourceLocation place = scenario.find("pytest")->place;
  for (const char* key : {"command", "reuse", "table", "include", "exclude", "search"}) {
    if (const YamlNode* node = given(scenario, key)) {
      throw node->place.error(
          fmt::format("with 'pytest', the suite gives the command and the cells, so '{}' cannot be set. To "
                      "leave tests out, use -k or 'skip_if'.",
                      key));
    }
  }
  Strings command{python ? read_constant(*python, "python") : "python", "-m", "onward._pytest"};
  Strings selection;
  std::string previous;
  for (const YamlNode* item : read_items(*scenario.find("pytest"))) {
    const std::string argument = read_constant(*item, "pytest");
    // A word after an option may be its value, unless that option is known to take none.
    const bool may_be_value = previous.starts_with('-') && !contains(previous, "=") &&
                              !is_one_of(previous, "-q -v -x -s --benchmark-only");
    const bool selects = is_one_of(argument, "-k -m") || is_one_of(previous, "-k -m") ||
                         (!argument.starts_with('-') && !may_be_value);
    (selects ? selection : command).push_back(previous = argument);
  }
  Strings argv = command;
  argv.insert(argv.end(), selection.begin(), selection.end());
  std::vector<Value> cells = collected_tests(scenario, argv, source, folder);
  check_own_names(scenario, cells);
  for (const YamlEntry& axis :
       given(scenario, "matrix") ? given(scenario, "matrix")->entries : SharedVector<YamlEntry>()) {
    cells = crossed(cells, axis);
  }

  scenario.erase("matrix");
  for (const Field& key : Fields{{"command", Value::list_of_text(command)},
                                 {"reuse", Value::boolean(true)},
                                 {"include", Value::list(std::move(cells))}}) {
    scenario.erase(key.name);
    scenario.entries.edit().push_back({key.name, place, yaml_of(key.value, place)});
  }
  return selection;
}

}  // namespace onward
