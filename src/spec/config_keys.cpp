#include "spec/config_keys.h"

#include <set>

#include "base/hash.h"
#include "base/suggest.h"
#include "spec/command_builder.h"
#include "spec/config_file.h"
#include "spec/value_types.h"

namespace onward {
namespace {

Strings names_of_parameters(const Grid& grid) {
  Strings names = grid.names;
  for (const Fields& cell : grid.include) {
    for (const Field& param : cell) names.push_back(param.name);
  }
  return without_duplicates(names);
}

bool uses(const Scenario& scenario, std::string_view placeholder) {
  return CommandBuilder(scenario.launch_spec).mentions(placeholder);
}

// Returns whether a value is text with placeholders, all of which are known. Other text with braces, such as
// a prompt's template, is only text.
bool is_template(const Value& value, const Strings& parameter_names) {
  if (!value.is(Value::Kind::text)) return false;
  try {
    const std::vector<Placeholder> placeholders = Template::parse(value.spelling()).placeholders;
    return !placeholders.empty() && std::ranges::all_of(placeholders, [&](const Placeholder& placeholder) {
      return contains(builtin_placeholders(), placeholder.name) ||
             contains(parameter_names, placeholder.name);
    });
  } catch (const Error&) {
    return false;
  }
}

void read_omit(ScenarioContext& context, const YamlNode& node) {
  const Strings& known = context.spec.parameter_names;
  for (const YamlNode* item : read_items(node)) {
    const std::string name = read_text(*item, "omit");
    if (!contains(known, name)) {
      throw item->place.error(
          fmt::format("'{}' is not a parameter. {}", name, suggest(name, known, "They are")));
    }
    context.scenario.launch_spec.args.omit.push_back(name);
  }
}

const Keys<ScenarioContext>& args_keys() {
  static const Strings styles{"equals", "argparse", "hydra"};
  static const Keys<ScenarioContext> keys{
      {"style", takes::choice(styles),
       [](ScenarioContext& context, size_t style) {
         context.scenario.launch_spec.args.style = style == 0 ? "" : styles[style];
       },
       "--name=value, or as argparse or Hydra expect"},
      {"omit", takes::scalar_or_list(), read_omit, "Parameters that {{args}} and {{config_file}} leave out"}};
  return keys;
}

void read_args(ScenarioContext& context, const YamlNode& node) {
  args_keys().read_section(node, "args", context);
}

// A parameter that the file lacks is left out if the spec has another use for it, as for the number of GPUs.
// A dotted name is always meant for the file.
void fit_parameters(ScenarioContext& context, const YamlNode& node) {
  const Scenario& scenario = context.scenario;
  BaseConfig& base = context.scenario.launch_spec.config;
  const CommandBuilder builder(scenario.launch_spec);
  const YamlNode* resources = given(context.node, "resources");
  std::set<std::string> inputs;
  for (const Computed& computed : scenario.grid.computed) {
    for (const std::string& name : computed.formula.expression.names()) inputs.insert(name);
  }
  for (const YamlEntry& amount : resources ? resources->entries : SharedVector<YamlEntry>()) {
    for (const Placeholder& used : Template::parse(amount.node.text).placeholders) inputs.insert(used.name);
  }
  ConfigFile file(base);
  context.scenario.config_hash = hash_bytes(file.text());
  const Strings paths = file.paths();
  base.left_out = scenario.launch_spec.args.omit;
  for (const std::string& name : names_of_parameters(scenario.grid)) {
    if (contains(scenario.launch_spec.args.omit, name) || file.set(name, Value())) continue;
    if (!contains(name, ".") && (inputs.contains(name) || builder.mentions(name))) {
      base.left_out.push_back(name);
      continue;
    }
    const auto same_key =
        std::ranges::find_if(paths, [&](const std::string& path) { return path.ends_with("." + name); });
    const auto meant = same_key != paths.end() ? std::optional(*same_key) : nearest(name, paths);
    context.spec.warnings.push_back(fmt::format(
        "{}: {} has no '{}', so it is added, and the script may ignore it. {}", node.place.label(), base.name,
        name, meant ? "Did you mean '" + *meant + "'?" : "To leave it out, list it in args.omit."));
  }
}

void read_config(ScenarioContext& context, const YamlNode& node) {
  BaseConfig& base = context.scenario.launch_spec.config;
  base.name = read_text(node, "config");
  if (contains(base.name, "{{")) {
    throw node.place.error(
        "'config' names one file, with no placeholder. For several, give each a scenario.");
  }
  std::map<std::string, std::string>& recorded = context.spec.source.configs;
  if (!recorded.contains(base.name)) {
    if (!context.folder) throw cannot_go_on("the run's record of its spec lacks {}.", base.name);
    recorded[base.name] = at_node(node, [&] { return context.folder->config(base.name); });
  }
  base.text = recorded[base.name];
  for (const auto& [name, value] : context.scenario.grid.constants) {
    if (is_template(value, context.spec.parameter_names)) base.templates[name] = value.spelling();
  }
  at_node(node, [&] { fit_parameters(context, node); });
  for (const std::string& builtin : builtin_placeholders()) {
    if (!contains(base.text, "{{" + builtin + "}}")) continue;
    context.spec.warnings.push_back(fmt::format(
        "{}: {{{{{}}}}} in {} is not filled. Give that key its value under 'params', where placeholders are.",
        node.place.label(), builtin, base.name));
  }
}

void warn_of_flat_params_file(ScenarioContext& context) {
  const Grid& grid = context.scenario.grid;
  const std::string place = context.node.find("command")->place.label();
  const Strings names = names_of_parameters(grid);
  const auto dotted =
      std::ranges::find_if(names, [](const std::string& name) { return contains(name, "."); });
  if (dotted != names.end()) {
    context.spec.warnings.push_back(
        fmt::format("{}: {{{{params_file}}}} has '{}' as one flat key. To set a nested key, use 'config' and "
                    "{{{{config_file}}}}.",
                    place, *dotted));
  }
  for (const auto& [name, value] : grid.constants) {
    if (!is_template(value, context.spec.parameter_names)) continue;
    context.spec.warnings.push_back(
        fmt::format("{}: {{{{params_file}}}} does not fill the placeholder in '{}'. With 'config', "
                    "{{{{config_file}}}} does.",
                    place, name));
  }
}

void warn_of_unfilled_constants(ScenarioContext& context) {
  const LaunchSpec& launch_spec = context.scenario.launch_spec;
  const CommandBuilder builder({.command = launch_spec.command, .env = launch_spec.env});
  for (const auto& [name, value] : context.scenario.grid.constants) {
    const bool is_passed =
        builder.mentions(name) || (builder.mentions("args") && !contains(launch_spec.args.omit, name));
    if (!is_passed || !is_template(value, context.spec.parameter_names)) continue;
    context.spec.warnings.push_back(fmt::format(
        "{}: the placeholder in '{}' reaches the command unfilled. Write it in the command itself.",
        context.node.find("command")->place.label(), name));
  }
}

// Scenarios inherit both keys, so it is enough that some command of the spec may use them.
void check_use(const ScenarioContext& context) {
  const auto is_used = [&](const std::string& name) {
    return uses(context.scenario, name) ||
           std::ranges::any_of(context.spec.scenarios, [&](const Scenario& other) {
             const CommandText& command = other.launch_spec.command;
             const CommandText service = other.launch_spec.service.value_or(ServiceSpec()).command;
             return contains(command.script + join(command.arguments, " ") + service.script +
                                 join(service.arguments, " "),
                             name + "}}");
           });
  };
  const YamlNode* config = given(context.node, "config");
  if (config && !is_used("config_file")) {
    throw config->place.error("nothing uses this file. Give the command {{config_file}} in its place.");
  }
  if (!config && uses(context.scenario, "config_file") &&
      !contains(context.spec.parameter_names, "config_file")) {
    throw context.node.find("command")->place.error(
        "{{config_file}} needs the key 'config', as in 'config: base.yaml'.");
  }
  const YamlNode* args = given(context.node, "args");
  if (args && !is_used("args") && (!config || given(*args, "style"))) {
    throw args->place.error("this says how {{args}} is spelled, and the command has no {{args}}.");
  }
}

}  // namespace

const Keys<ScenarioContext>& config_keys() {
  static const Keys<ScenarioContext> keys{
      {"args", args_keys().type(), read_args, "How {{args}} spells the parameters"},
      {"config", takes::scalar(), read_config,
       "A YAML or JSON file, which {{config_file}} has with the parameters set at their dotted paths"}};
  return keys;
}

void read_config_keys(ScenarioContext& context) {
  check_use(context);
  config_keys().read(context.node, context);
  if (uses(context.scenario, "params_file")) warn_of_flat_params_file(context);
  warn_of_unfilled_constants(context);
}

}  // namespace onward
