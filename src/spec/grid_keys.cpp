#include "spec/grid_keys.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/hash.h"
#include "base/name_index.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "spec/range_keys.h"
#include "spec/search_keys.h"
#include "spec/value_types.h"

namespace onward {
namespace {

constexpr size_t kMaxParameters = 1000;

class ParameterReader {
 public:
  ParameterReader(Tables& tables, InheritedLists& inherited, Strings& notes)
      : tables_(tables), inherited_(inherited), notes_(notes) {}

  // These keys are read in the order of the file, which is the order of the parameters.
  static const Keys<ParameterReader>& keys() {
    static const Keys<ParameterReader> table{
        {"params", takes::any_map(), &ParameterReader::read_constants, "Constants"},
        {"matrix", takes::any_map(), &ParameterReader::read_matrix,
         "Every combination of these values is a cell"},
        {"ranges", takes::map_of(range_type().schema), &ParameterReader::read_ranges,
         "More axes of the matrix, each from one number to another"},
        {"table", takes::scalar(), &ParameterReader::read_table,
         "A CSV file with a set of parameters in each row, crossed with the matrix"},
        {"computed", takes::map_of(takes::scalar().schema), &ParameterReader::read_computed_names,
         "Parameters as SQLite expressions over the others"},
        {"include", node_type(R"(type: [array, object, "null"], items: {type: object})"),
         &ParameterReader::read_include, "More cells"},
        {"search", node_type(search_type().schema), &ParameterReader::read_search_space,
         "Parameters that are drawn"}};
    return table;
  }

  Grid read(const YamlNode& scenario) {
    keys().read_in_file_order(scenario, *this);
    grid_.listed_includes = grid_.include.size();
    return std::move(grid_);
  }

 private:
  void read_constants(const YamlNode& node) {
    for (const YamlEntry& entry : read_map(node, "params")) {
      define(entry.key, entry.place, "params");
      grid_.constants.push_back({entry.key, entry.node.value()});
    }
  }

  void read_matrix(const YamlNode& node) {
    for (const YamlEntry& entry : read_map(node, "matrix")) {
      define(entry.key, entry.place, "matrix");
      read_axis(entry);
    }
  }

  void read_ranges(const YamlNode& node) {
    for (const YamlEntry& entry : read_map(node, "ranges")) {
      define(entry.key, entry.place, "ranges");
      SharedVector<Value>& values = inherited_.ranges[entry.node.value().canonical()];
      if (values.empty()) values = range_type().read(entry.node, entry.key);
      grid_.dimensions.push_back({{entry.key}, values});
    }
  }

  void read_computed_names(const YamlNode& node) {
    for (const YamlEntry& entry : read_map(node, "computed")) define(entry.key, entry.place, "computed");
  }

  void read_search_space(const YamlNode& node) {
    grid_.search = search_type().read(node, "search");
    for (const YamlEntry& entry : node.find("space")->entries) define(entry.key, entry.place, "search");
  }

  static void check_name(const std::string& name, const SourceLocation& place) {
    if (name.empty() || name.find_first_of("{}?") != std::string::npos || printable(name) != name ||
        trim(name) != name) {
      throw place.error(
          fmt::format("'{}' cannot name a parameter: a placeholder could not hold it.", printable(name)));
    }
  }

  void define(const std::string& name, const SourceLocation& place, const std::string& section) {
    check_name(name, place);
    const auto [earlier, is_new] = sections_.emplace(name, section);
    if (!is_new) {
      throw place.error(
          fmt::format("'{}' is defined under both '{}' and '{}'. Keep one.", name, earlier->second, section));
    }
    if (sections_.size() > kMaxParameters) {
      throw place.error(
          fmt::format("there are more parameters than the limit of {}.", with_commas(kMaxParameters)));
    }
    grid_.positions.emplace(name, grid_.names.size());
    grid_.names.push_back(name);
  }

  void read_axis(const YamlEntry& axis) {
    const YamlNode& node = axis.node;
    if (node.is_list() ? node.entries.empty() : node.is_null() && node.text.empty()) {
      throw axis.place.error(fmt::format(
          "the axis '{}' is empty, which leaves no cells. Give it a value, or remove it.", axis.key));
    }
    static const Pattern like_range(R"(^(-?[\d.]+(\.\.|:)-?\d[\d.:]*|range\(.*)$)");
    if (node.is_map() ? node.find("range") || node.find("from") : node.plain && like_range.is_in(node.text)) {
      notes_.push_back(
          fmt::format("{}: this is one value. For a range, write 'ranges: {{{}: {{from: 1, to: 8}}}}'.",
                      node.place.label(), axis.key));
    } else if (node.is_scalar() && node.plain && contains(node.text, ",")) {
      notes_.push_back(fmt::format("{}: '{}' is one value. For several, write [{}].", node.place.label(),
                                   node.text, node.text));
    }
    SharedVector<Value> single;
    SharedVector<Value>& values = node.is_list() ? inherited_.axes[node.entries.identity()] : single;
    if (values.empty()) values = read_distinct_values(axis);
    grid_.dimensions.push_back({{axis.key}, values});
  }

  static std::vector<Value> read_distinct_values(const YamlEntry& axis) {
    std::vector<Value> values;
    std::unordered_map<std::string, size_t> seen;
    for (const YamlNode* item : read_items(axis.node)) {
      const Value& value = values.emplace_back(item->value());
      const auto [earlier, is_new] = seen.emplace(value.canonical(), values.size() - 1);
      if (is_new) continue;
      const std::string first = values[earlier->second].spelling();
      if (first == value.spelling()) {
        throw item->place.error(
            fmt::format("'{}' has {} twice. To run a cell more than once, use 'repeat'.", axis.key, first));
      }
      throw item->place.error(fmt::format(
          R"(in '{0}', {1} and {2} are the same value. If they are text, put them in quotes: "{1}", "{2}".)",
          axis.key, first, value.spelling()));
    }
    return values;
  }

  void read_table(const YamlNode& node) {
    const Dimension& table = tables_.at(node);
    for (const std::string& column : table.names) define(column, node.place, "table");
    grid_.dimensions.push_back(table);
  }

  void read_include(const YamlNode& node) {
    for (const YamlNode* item : read_items(node)) {
      if (read_map(*item, "include").empty()) throw item->place.error("this entry of 'include' is empty.");
      for (const YamlEntry& entry : item->entries) check_name(entry.key, entry.place);
      grid_.include.push_back(item->value().children());
    }
  }

  Tables& tables_;
  InheritedLists& inherited_;
  Strings& notes_;
  std::unordered_map<std::string, std::string> sections_;
  Grid grid_;
};

Formula read_formula(const YamlNode& node, std::string_view key, const Strings& known) {
  if (!node.is_scalar()) throw wrong_type(node, key, "an expression");
  return {at_node(node, [&] { return Expression(node.text, known); }), node.place};
}

Rule read_match(const YamlNode& node, std::string_view key, const Strings& known) {
  if (node.entries.empty()) {
    throw node.place.error(fmt::format("this entry of '{}' is empty, so it would match every cell.", key));
  }
  Rule rule{.text = describe_params(node.value().children())};
  for (const YamlEntry& entry : node.entries) {
    if (!contains(known, entry.key)) {
      throw entry.place.error(fmt::format("unknown parameter '{}'. {}", entry.key,
                                          suggest(entry.key, known, "The names here are")));
    }
    Strings& values = rule.canonical_values[entry.key];
    values.push_back(entry.node.value().canonical());
    if (!entry.node.is_list()) continue;
    for (const YamlEntry& choice : entry.node.entries) values.push_back(choice.node.value().canonical());
    std::ranges::sort(values);
  }
  return rule;
}

void read_computed(const YamlNode& scenario, const Strings& known, Grid& grid) {
  const YamlNode* section = given(scenario, "computed");
  if (!section) return;
  std::vector<Computed> waiting;
  for (const YamlEntry& entry : section->entries) {
    waiting.push_back({entry.key, read_formula(entry.node, entry.key, known)});
  }

  // Each goes after those that it uses, and otherwise as early as the spec has it.
  const NameIndex<Computed> by_name(waiting);
  std::vector<size_t> inputs_left(waiting.size());
  std::vector<std::vector<size_t>> users(waiting.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < waiting.size(); ++i) {
    for (const std::string& name : waiting[i].formula.expression.names()) {
      const Computed* input = by_name.find(name);
      if (!input) continue;
      users[input - waiting.data()].push_back(i);
      ++inputs_left[i];
    }
    if (inputs_left[i] == 0) ready.insert(i);
  }
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    grid.computed.push_back(waiting[next]);
    for (const size_t user : users[next]) {
      if (--inputs_left[user] == 0) ready.insert(user);
    }
  }
  for (size_t i = 0; i < waiting.size(); ++i) {
    if (inputs_left[i] == 0) continue;
    throw waiting[i].formula.place.error(
        fmt::format("'{}' cannot be computed: its inputs depend on themselves.", waiting[i].name));
  }
}

// What `exclude` and `skip_if` are read with.
struct RuleContext {
  Scenario& scenario;
  InheritedLists& inherited;
  Strings known;  // The names that a rule may use.

  Rules read(const YamlNode& node, const std::string& key) const {
    const std::pair identity(key, node.entries.identity());
    if (const auto found = inherited.rules.find(identity); found != inherited.rules.end()) {
      return found->second;
    }
    std::vector<Rule> list;
    for (const YamlNode* item : read_items(node)) {
      list.push_back(item->is_map()
                         ? read_match(*item, key, known)
                         : Rule{read_formula(*item, key, known), {}, std::string(trim(item->text))});
    }
    Rules rules(std::move(list));
    if (!node.entries.empty()) inherited.rules.emplace(identity, rules);
    return rules;
  }
};

void read_exclude(RuleContext& context, const YamlNode& node) {
  Grid& grid = context.scenario.grid;
  grid.exclude = context.read(node, "exclude");
  // Exclusions bound a search's space as much as its ranges do.
  if (grid.search) {
    grid.search->fingerprint = Hasher().add(grid.search->fingerprint).add(node.value().canonical()).digest();
  }
}

void read_skip_if(RuleContext& context, const YamlNode& node) {
  add_unique(context.known, "repeat");
  add_unique(context.known, kGpuMemoryName);
  context.scenario.skip_if = context.read(node, "skip_if");
}

const Keys<RuleContext>& rule_keys() {
  constexpr const char* kSchema = "items: {type: [string, number, boolean, object]}";
  static const Keys<RuleContext> keys{
      {"exclude", node_type(kSchema), read_exclude, "Cells that do not exist, by values or by an expression"},
      {"skip_if", node_type(kSchema), read_skip_if,
       "Trials that are recorded as skipped, by values or by an expression"}};
  return keys;
}

}  // namespace

std::vector<KeyInfo> grid_key_infos() {
  std::vector<KeyInfo> infos = ParameterReader::keys().infos();
  infos.insert(infos.end(), rule_keys().infos().begin(), rule_keys().infos().end());
  return infos;
}

void read_expressions(const YamlNode& node, const Strings& parameter_names, InheritedLists& inherited,
                      Scenario& scenario) {
  RuleContext context{scenario, inherited, parameter_names};
  add_unique(context.known, "scenario");
  read_computed(node, context.known, scenario.grid);
  if (Grid& grid = scenario.grid; grid.search) finish_search(*node.find("search"), grid, *grid.search);
  rule_keys().read(node, context);
}

Grid read_parameters(const YamlNode& scenario, Tables& tables, InheritedLists& inherited, Strings& notes) {
  return ParameterReader(tables, inherited, notes).read(scenario);
}

std::vector<const Value*> listed_values(const Grid& grid, std::string_view name) {
  std::vector<const Value*> values;
  if (const Value* constant = find_field(grid.constants, name)) values.push_back(constant);
  for (const Dimension& dimension : grid.dimensions) {
    const size_t column =
        std::find(dimension.names.begin(), dimension.names.end(), name) - dimension.names.begin();
    if (column == dimension.names.size()) continue;
    for (size_t i = column; i < dimension.values.size(); i += dimension.names.size()) {
      values.push_back(&dimension.values[i]);
    }
  }
  for (const Fields& cell : grid.include) {
    if (const Value* value = find_field(cell, name)) values.push_back(value);
  }
  return values;
}

}  // namespace onward
