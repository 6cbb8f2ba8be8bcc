#include "spec/pytest_keys.h"

#include "spec/command_builder.h"
#include "spec/overlay.h"
#include "spec/range_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

constexpr size_t kMaxTestCells = 1'000'000;

std::vector<YamlEntry> entries_of(const YamlNode& scenario, std::string_view section) {
  return given(scenario, section) ? read_map(*given(scenario, section), section) : std::vector<YamlEntry>();
}

std::string read_constant(const YamlNode& node, std::string_view key) {
  std::string text = read_text(node, key);
  if (!contains(text, "{{")) return text;
  throw node.place.error(
      fmt::format("'{}' takes no placeholder. Give each value a scenario, or pass it "
                  "through 'env'.",
                  key));
}

// Returns the variables of `env` that need no parameters but `point`, which is from the matrix, and `params`.
std::vector<Variable> variables_at(const YamlNode& scenario, Fields point) {
  if (const YamlNode* params = given(scenario, "params")) {
    const Value constants = params->value();
    point.insert(point.end(), constants.children().begin(), constants.children().end());
  }
  std::vector<Variable> variables;
  for (const YamlEntry& entry : entries_of(scenario, "env")) {
    const Template value = at_node(entry.node, [&] { return Template::parse(entry.node.text); });
    if (!std::ranges::all_of(value.placeholders,
                             [&](const Placeholder& p) { return find_field(point, p.name); })) {
      continue;
    }
    const auto lookup = [&](const std::string& name) { return *find_field(point, name); };
    variables.push_back({entry.key, entry.node.is_null() && !entry.node.text.empty()
                                        ? std::nullopt
                                        : fill_variable(value, lookup)});
  }
  return variables;
}

Strings assignments_of(const std::vector<Variable>& variables) {
  Strings assignments;
  for (const auto& [name, value] : variables) assignments.push_back(value ? name + "=" + *value : name);
  return assignments;
}

// Returns the name under which the run records the tests that `argv` finds with these variables.
std::string collection_key(Strings argv, const std::vector<Variable>& variables) {
  std::ranges::copy(assignments_of(variables), std::back_inserter(argv));
  return Value::list_of_text(argv).to_json();
}

// Returns the parameters of each test that `argv` finds with these variables.
std::vector<Value> collected_tests(const YamlNode& scenario, const Strings& argv,
                                   const std::vector<Variable>& variables, Spec& spec,
                                   const SpecFolder* folder) {
  const auto [recorded, is_new] = spec.source.collected_tests.try_emplace(collection_key(argv, variables));
  if (is_new && !folder) throw cannot_go_on("the run's record of its spec lacks the tests.");
  if (is_new) {
    recorded->second = at_node(*scenario.find("pytest"), [&] { return folder->tests(argv, variables); });
  }
  json::Document document;
  const json::Node* root = document.parse(recorded->second);
  if (!root || !root->find("tests") || !root->find("warnings")) {
    throw cannot_go_on("the list of tests cannot be read.");
  }
  for (const json::Node& warning : *root->find("warnings")) {
    spec.warnings.push_back(Value::from_json(warning).spelling());
  }
  std::vector<Value> tests;
  for (const json::Node& test : *root->find("tests")) tests.push_back(Value::from_json(test));
  if (tests.empty() && !variables.empty()) {
    spec.warnings.push_back(
        fmt::format("pytest found no test with {}.", join(assignments_of(variables), " ")));
  }
  return tests;
}

void check_cell_count(size_t count, const SourceLocation& place) {
  if (count <= kMaxTestCells) return;
  throw place.error(
      fmt::format("the tests times the matrix must come to at most {} cells.", with_commas(kMaxTestCells)));
}

// Returns every combination of the matrix's values. With no matrix, that is one with no values.
std::vector<Fields> matrix_points(const YamlNode& scenario) {
  std::vector<Fields> points(1);
  const auto cross = [&](const YamlEntry& axis, const std::vector<Value>& values) {
    check_cell_count(points.size() * values.size(), axis.place);
    std::vector<Fields> longer;
    for (const Fields& point : points) {
      for (const Value& value : values) longer.emplace_back(point).push_back({axis.key, value});
    }
    points = std::move(longer);
  };
  for (const YamlEntry& axis : entries_of(scenario, "matrix")) {
    std::vector<Value> values;
    for (const YamlNode* item : read_items(axis.node)) values.push_back(item->value());
    cross(axis, values);
  }
  for (const YamlEntry& axis : entries_of(scenario, "ranges")) {
    cross(axis, range_type().read(axis.node, axis.key));
  }
  return points;
}

void check_own_names(const YamlNode& scenario, const std::vector<Value>& tests) {
  for (const char* section : {"params", "matrix", "ranges", "computed"}) {
    for (const YamlEntry& entry : entries_of(scenario, section)) {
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

// Returns the tests at each point of the matrix. The matrix varies slowest, because a variable that changes
// takes a new process. A suite may have other tests with other variables, so it is collected with each set.
std::vector<Value> test_cells(const YamlNode& scenario, const Strings& argv, Spec& spec,
                              const SpecFolder* folder) {
  const SourceLocation& place = scenario.find("pytest")->place;
  std::map<std::string, std::vector<Value>> suites;
  std::vector<Value> cells;
  for (const Fields& point : matrix_points(scenario)) {
    const std::vector<Variable> variables = variables_at(scenario, point);
    const auto [suite, is_new] = suites.try_emplace(collection_key(argv, variables));
    if (is_new) {
      suite->second = collected_tests(scenario, argv, variables, spec, folder);
      check_own_names(scenario, suite->second);
    }
    check_cell_count(cells.size() + suite->second.size(), place);
    for (const Value& test : suite->second) {
      Fields params = test.children();
      params.insert(params.end(), point.begin(), point.end());
      cells.push_back(Value::map(std::move(params)));
    }
  }
  if (cells.empty()) {
    throw place.error(fmt::format("pytest found no test with these arguments.{}{}",
                                  spec.warnings.empty() ? "" : "\n", join(spec.warnings, "\n")));
  }
  return cells;
}

}  // namespace

const std::vector<KeyInfo>& pytest_key_infos() {
  static const std::vector<KeyInfo> infos{
      {"pytest", takes::scalar_or_list().schema,
       "Arguments of pytest, in place of a command. Each collected test is a cell."},
      {"python", takes::scalar().schema, "The Python that runs pytest, or the function of onward.run"}};
  return infos;
}

std::optional<std::string> python_of(const YamlNode& scenario) {
  const YamlNode* python = given(scenario, "python");
  return python ? std::optional(read_constant(*python, "python")) : std::nullopt;
}

void expand_pytest(YamlNode& scenario, LaunchSpec& launch_spec, Spec& spec, const SpecFolder* folder) {
  const YamlNode* python = given(scenario, "python");
  if (!given(scenario, "pytest")) {
    if (python) throw python->place.error("'python' is for 'pytest'. Name it in the command instead.");
    return;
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
  Strings command{python_of(scenario).value_or("python"), "-m", "onward._pytest"};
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
  std::vector<Value> cells = test_cells(scenario, argv, spec, folder);

  scenario.erase("matrix");
  scenario.erase("ranges");
  set_key(scenario, "command", Value::list_of_text(command), place);
  set_key(scenario, "reuse", Value::boolean(true), place);
  set_key(scenario, "include", Value::list(std::move(cells)), place);
  launch_spec.is_test_suite = true;
  launch_spec.test_selection = std::move(selection);
}

}  // namespace onward
