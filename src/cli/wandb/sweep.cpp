#include "cli/wandb/sweep.h"

#include "base/unicode.h"
#include "cli/wandb/command.h"
#include "cli/wandb/hyperband.h"
#include "spec/nodes.h"

namespace onward {
namespace {

constexpr int64_t kTrialsWithoutRunCap = 50;

std::string yaml_section(std::string_view key, const Strings& entries, std::string_view indent = "  ") {
  std::string text = entries.empty() ? "" : fmt::format("{}:\n", key);
  for (const std::string& entry : entries) text += fmt::format("{}{}\n", indent, entry);
  return text;
}

// A comment may hold the user's text, which must not end the line.
std::string yaml_comment(std::string_view text) {
  return "# " + replace_all(replace_all(printable(text), "\u2028", " "), "\u2029", " ") + "\n";
}

std::string sweep_labels(const YamlNode& sweep) {
  std::string text;
  for (const std::string_view key : {"name", "description"}) {
    const YamlNode* label = given(sweep, key);
    if (!label) continue;
    for (const std::string_view line : split(trim(label->text), '\n')) text += yaml_comment(line);
  }
  return text;
}

std::string sweep_environment(const YamlNode& sweep) {
  Strings variables;
  for (const auto& [key, variable] : {std::pair{"entity", "WANDB_ENTITY"}, {"project", "WANDB_PROJECT"}}) {
    if (const YamlNode* node = given(sweep, key)) {
      variables.push_back(
          fmt::format("{}: {}", variable, yaml_text(escape_placeholders(read_text(*node, key)))));
    }
  }
  return yaml_section("env", variables);
}

std::string sweep_objective(const YamlNode& metric, SweepNotes& notes) {
  read_map(metric, "metric");
  notes.add_other_keys(metric, "name goal");
  std::string name = read_text(required(metric, "metric", "name", "loss"), "name");
  if (is_one_of(name, "step checkpoint status reason")) {
    notes.add(metric, fmt::format("'{0}' cannot name a metric in Onward, so it is called logged_{0}.", name));
    name = "logged_" + name;
  }
  const YamlNode* goal = given(metric, "goal");
  const bool is_max = goal && read_choice(*goal, "goal", {"minimize", "maximize"}) == 1;
  return fmt::format("objective: {{metric: {}, goal: {}}}\n", yaml_text(name), is_max ? "max" : "min");
}

std::string sweep_matrix(const YamlNode& sweep, const SweepParameters& parameters, SweepNotes& notes) {
  if (const YamlNode* cap = given(sweep, "run_cap")) {
    const int64_t most = read_integer(*cap, "run_cap", 1, INT32_MAX);
    if (static_cast<double>(most) < parameters.cells) {
      notes.add(*cap, fmt::format("a matrix has no 'run_cap'. To run only a part, use onward run --limit {}.",
                                  most));
    }
  }
  return yaml_section("matrix", parameters.varied);
}

std::string sweep_search(const YamlNode& sweep, const SweepParameters& parameters, SweepNotes& notes) {
  const YamlNode& method = *sweep.find("method");
  if (parameters.varied.empty()) {
    notes.add(method, "no parameter varies, so the spec has one trial. Add 'repeat' for more.");
    return "";
  }
  const YamlNode* cap = given(sweep, "run_cap");
  if (!cap) {
    notes.add(method,
              fmt::format("the sweep has no 'run_cap', so the search has {} trials. Raise 'trials' to go on.",
                          kTrialsWithoutRunCap));
  }
  const bool is_bayes = method.text == "bayes";
  if (is_bayes) {
    notes.add(method, "bayes becomes Onward's own method, which learns too but picks other points.");
  }
  return fmt::format("search:\n  method: {}\n  trials: {}\n{}", is_bayes ? "auto" : "random",
                     cap ? read_integer(*cap, "run_cap", 1, 1'000'000) : kTrialsWithoutRunCap,
                     yaml_section("  space", parameters.varied, "    "));
}

}  // namespace

std::string spec_for_sweep(const YamlNode& sweep, SweepNotes& notes) {
  if (!sweep.is_map() || !given(sweep, "parameters") || !given(sweep, "method")) {
    throw sweep.place.error("a W&B sweep is a map with the keys 'method' and 'parameters'.");
  }
  const YamlNode& method = *sweep.find("method");
  const bool is_grid = read_choice(method, "method", {"grid", "random", "bayes"}) == 0;
  const YamlNode* metric = given(sweep, "metric");
  const YamlNode* hyperband = given(sweep, "early_terminate");
  if (!metric && (hyperband || method.text == "bayes")) {
    throw(hyperband ? *hyperband : method)
        .place.error("this needs a 'metric', such as {name: loss, goal: minimize}.");
  }
  notes.add_other_keys(sweep,
                       "program command method metric parameters early_terminate run_cap name description "
                       "entity project");
  const SweepParameters parameters = read_sweep_parameters(*sweep.find("parameters"), is_grid, notes);

  std::string keys = fmt::format(
      "# {} fills W&B's macros, sets wandb.config, and passes the numbers of wandb.log to Onward.\n"
      "command: {}\n",
      kWandbAgentFile, sweep_command(sweep, parameters, notes));
  keys += sweep_environment(sweep);
  keys += yaml_section("params", parameters.constants);
  keys += is_grid ? sweep_matrix(sweep, parameters, notes) : sweep_search(sweep, parameters, notes);
  if (metric) keys += sweep_objective(*metric, notes);
  if (hyperband) keys += asha_for_hyperband(*hyperband, notes);

  std::string comments =
      yaml_comment(fmt::format("This spec was made from the W&B sweep {}.", sweep.place.source->name)) +
      sweep_labels(sweep);
  if (!notes.lines.empty()) comments += "#\n# It differs from the sweep in these ways:\n";
  for (const std::string& note : notes.lines) comments += yaml_comment("- " + note);
  return comments + "\n" + keys;
}

}  // namespace onward
