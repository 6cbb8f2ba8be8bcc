#include "spec/revision_keys.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "spec/check_templates.h"
#include "spec/command_builder.h"
#include "spec/launch_keys.h"
#include "spec/overlay.h"
#include "spec/repository.h"
#include "spec/value_types.h"

namespace onward {
namespace {

void read_revisions(Spec& spec, const YamlNode& node) {
  for (const YamlNode* item : read_items(node)) {
    const std::string name = read_text(*item, "revisions");
    if (contains(spec.revisions, name)) {
      throw item->place.error(fmt::format("'revisions' has {} twice.", name));
    }
    if (spec.revisions.size() == kMaxScenarios) break;
    spec.revisions.push_back(name);
  }
  if (spec.revisions.empty()) {
    throw node.place.error("'revisions' is empty. Give it some, as in [main, HEAD].");
  }
}

void read_build(Spec& spec, const YamlNode& node) {
  check_run_hook(node, "build", build_constants(spec, "any folder"));
  spec.build.command = read_command(node, "build");
  static const Pattern installs_project(
      R"((\bpip3? install\b[^;&|]* ["']?\.(["'/\[ ;]|$))|setup\.py (install|develop))");
  static const Pattern has_own_place(R"(venv|--target|--prefix| -t )");
  const std::string text = spec.build.command.script + join(spec.build.command.arguments, " ");
  if (!spec.revisions.empty() && installs_project.is_in(text) &&
      (!has_own_place.is_in(text) || contains(text, "{{spec_dir}}/"))) {
    throw node.place.error(
        "every revision would install into the same Python, where the last replaces the others. Give each "
        "its own, as in 'python -m venv --system-site-packages .venv && .venv/bin/pip install .', and run "
        ".venv/bin/python.");
  }
}

// Warns of settings that would make the trials measure other code than their revision's.
void warn_of_scenario(const YamlNode& node, const Scenario& scenario, Spec& spec) {
  static const Pattern hides_hook(R"(\bPYTHONPATH=[^$\s]*(\s|$)|\bpython[\d.]* -[A-Za-z]*[IES])");
  const CommandText& command = scenario.launch_spec.command;
  if (hides_hook.is_in(command.script + join(command.arguments, " "))) {
    spec.warnings.push_back(
        node.find("command")->place.label() +
        ": with its own PYTHONPATH, or with -I, -E or -S, Python imports an installed package from "
        "your folder and not from the checkout. Set PYTHONPATH under 'env'.");
  }
  if (spec.build.command.empty()) return;
  const std::vector<Variable> given_to_build = constant_variables(spec.build.env, build_constants(spec, ""));
  static const Pattern is_for_compiler("^(CC|CXX|.*FLAGS|CMAKE_.*|CARGO_.*)$");
  for (const auto& [name, value] : scenario.launch_spec.env) {
    const auto own = spec.build.env.find(name);
    const bool is_given = own != spec.build.env.end() && own->second == value &&
                          std::ranges::count(given_to_build, name, &Variable::name) > 0;
    if (is_given || !is_for_compiler.is_in(name)) continue;
    spec.warnings.push_back(
        fmt::format("{}: 'build' runs once for each revision, so it does not get {}, which varies.",
                    node.find("env")->place.label(), name));
  }
}

void warn_of_repository(const Repository& repository, Spec& spec) {
  const auto commit_at = [&](const std::string& name) {
    return CodeVersion::parse(spec.source.revisions.at(name)).commit;
  };
  if (contains(spec.revisions, "HEAD") && !contains(spec.revisions, kWorkingTree) &&
      !repository.changed_files(Repository::NewFiles::left_out).empty()) {
    spec.notes.emplace_back("HEAD lacks your uncommitted changes. The revision . has them.");
  }
  const std::string first = commit_at(spec.revisions.front());
  const std::string last = commit_at(spec.revisions.back());
  if (spec.revisions.size() > 3 && first != last &&
      repository.git({"rev-list", "--max-count=1", last, "^" + first}).empty()) {
    spec.warnings.emplace_back(
        "'revisions' has the newest first, but 'history --by revision' takes the first for the oldest.");
  }
}

void resolve(const YamlNode& item, const SpecFolder* folder, SpecSource& source) {
  if (source.revisions.contains(item.text)) return;
  if (!folder) throw cannot_go_on("the run's record of its spec lacks the revision {}.", item.text);
  source.revisions[item.text] = at_node(item, [&] {
    const Repository repository(folder->path(), source.name);
    return item.text == kWorkingTree ? repository.working_tree(Repository::NewFiles::included).text()
                                     : repository.commit_of(item.text);
  });
}

uint64_t hash_of_build(const Spec& spec) {
  if (spec.build.command.empty()) return 0;
  const Fields constants = build_constants(spec, "{{spec_dir}}");
  const Command command(spec.build.command);
  Hasher hasher;
  hasher.add(trim(spec.build.command.script))
      .add(Value::list_of_text(spec.build.command.arguments).to_json());
  for (const Placeholder& placeholder : command.placeholders()) {
    hasher.add(find_field(constants, placeholder.name)->canonical());
  }
  for (const auto& [name, value] : constant_variables(spec.build.env, constants)) {
    hasher.add(value ? name + "=" + *value : name);
  }
  return hasher.digest();
}

}  // namespace

const Keys<Spec>& revision_keys() {
  static const Keys<Spec> keys{
      {"revisions", takes::scalar_or_list(), read_revisions,
       "Git revisions, or . for the working tree: an axis named revision, each in a checkout of its own"},
      {"build", takes::scalar_or_list(), read_build, "Runs once in each revision's checkout"}};
  return keys;
}

Fields build_constants(const Spec& spec, const std::string& spec_dir) {
  Fields constants = spec.constants;
  constants.push_back({"spec_dir", Value::text(spec_dir)});
  return constants;
}

void read_revision_keys(const YamlNode& root, const SpecFolder* folder, Spec& spec) {
  revision_keys().read(root, spec);
  if (const YamlNode* env = given(root, "env"); env && !spec.build.command.empty()) {
    read_variables(*env, spec.build.env);
    at_node(*env, [&] { return constant_variables(spec.build.env, {}); });
  }
  const YamlNode* node = given(root, "revisions");
  if (!node) return;
  if (spec.snapshot || !spec.source.function.empty()) {
    throw node->place.error(
        "each revision runs from a checkout of its own, which rules out 'snapshot' and a Python function. "
        "The revision . is a copy of the working tree.");
  }
  const YamlNode* scenarios = given(root, "scenarios");
  if (read_items(*node).size() * (scenarios ? scenarios->entries.size() : 1) > kMaxScenarios) {
    throw node->place.error(fmt::format("revisions times scenarios come to more than the limit of {}.",
                                        with_commas(kMaxScenarios)));
  }
  std::map<std::string, std::string> name_of_version;
  for (const YamlNode* item : read_items(*node)) {
    resolve(*item, folder, spec.source);
    const std::string& version = spec.source.revisions[item->text];
    if (const auto [first, is_new] = name_of_version.emplace(version, item->text); !is_new) {
      spec.warnings.push_back(fmt::format("the revisions '{}' and '{}' are the same code, {}.", first->second,
                                          item->text, CodeVersion::parse(version).describe()));
    }
  }
  if (folder) warn_of_repository(Repository(folder->path(), spec.source.name), spec);
}

void include_revisions(const Spec& spec, YamlNode& scenario) {
  const YamlNode* include = given(scenario, "include");
  if (!include || spec.revisions.empty()) return;
  YamlNode crossed{.kind = YamlNode::Kind::list, .place = include->place};
  for (const YamlNode* item : read_items(*include)) {
    if (read_map(*item, "include").empty()) return;  // The reader of `include` refuses it.
    const YamlNode* named = item->find(kRevisionName);
    if (named && !contains(spec.revisions, named->text)) {
      throw named->place.error(fmt::format("'{}' is not under 'revisions'.", named->text));
    }
    for (const std::string& revision : named ? Strings{named->text} : spec.revisions) {
      YamlNode& cell = crossed.entries.edit().emplace_back(YamlEntry{"", item->place, *item}).node;
      set_key(cell, kRevisionName, Value::text(revision), item->place);
    }
  }
  *scenario.find("include") = std::move(crossed);
}

void add_revision_axis(Spec& spec, const YamlNode& node, Scenario& scenario) {
  if (spec.revisions.empty()) return;
  Grid& grid = scenario.grid;
  const SourceLocation& place = node.find("revisions")->place;
  if (contains(grid.names, kRevisionName)) {
    throw place.error(
        "this adds a parameter named 'revision', and the spec has one already. Rename that one.");
  }
  if (given(node, "pbt")) {
    throw place.error("PBT would move members between the revisions. Use one or the other.");
  }
  std::vector<Value> values;
  const uint64_t build = hash_of_build(spec);
  for (const std::string& name : spec.revisions) {
    values.push_back(Value::text(name));
    scenario.revision_hashes[name] = Hasher().add(spec.source.revisions.at(name)).add(build).digest();
  }
  if (grid.matrix_cells() > 0) grid.dimensions.push_back({{std::string(kRevisionName)}, std::move(values)});
  grid.positions.emplace(kRevisionName, grid.names.size());
  grid.names.emplace_back(kRevisionName);
  at_node(node, [&] { warn_of_scenario(node, scenario, spec); });
  // The script knows nothing of this parameter.
  scenario.launch_spec.args.omit.emplace_back(kRevisionName);
}

}  // namespace onward
