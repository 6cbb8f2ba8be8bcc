#include "spec/warm_keys.h"

#include "spec/command_builder.h"
#include "spec/python_command.h"
#include "spec/value_types.h"

namespace onward {
namespace {

// Returns whether the command is a plain call of Python, or nothing if that depends on the parameters.
std::optional<bool> is_plain_python(const LaunchSpec& launch_spec) {
  constexpr std::string_view kUnknown = "0";
  const Strings argv =
      Command(launch_spec.command).argv([&](const std::string&) { return Value::infer(kUnknown); });
  if (PythonCommand::of(argv)) return true;
  const bool needs_shell = argv.front() == "bash";
  return !needs_shell && contains(join(argv, " "), kUnknown) &&
                 !Command(launch_spec.command).placeholders().empty() &&
                 (contains(argv.front(), kUnknown) || contains(argv.front(), "python"))
             ? std::nullopt
             : std::optional(false);
}

void read_preload(ScenarioContext& context, const YamlNode& node) {
  static const Pattern module_name(R"(^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$)");
  LaunchSpec& launch_spec = context.scenario.launch_spec;
  for (const YamlNode* item : read_items(node)) {
    launch_spec.preload.push_back(read_text(*item, "preload"));
    if (!module_name.is_in(item->text) || item->value().is(Value::Kind::boolean)) {
      throw wrong_type(*item, "preload", "auto, or a list of Python modules such as [torch, transformers]");
    }
  }
  if (!launch_spec.preload.empty() && is_plain_python(launch_spec) == false) {
    throw node.place.error(
        "'preload' needs a command of the form 'python SCRIPT.py ...' or 'python -m MODULE ...', with no "
        "pipe, redirection or $. Put variables under 'env', and use 'resources.ranks' in place of torchrun.");
  }
}

void read_reuse(ScenarioContext& context, bool reuses) {
  LaunchSpec& launch_spec = context.scenario.launch_spec;
  launch_spec.reuse = reuses;
  if (!reuses) return;
  const SourceLocation& place = context.node.find("reuse")->place;
  const YamlNode* resources = given(context.node, "resources");
  if (!launch_spec.preload.empty() || !launch_spec.trainer.empty() || !launch_spec.resume_args.empty() ||
      (resources && (given(*resources, "ranks") || given(*resources, "nodes")))) {
    throw place.error(
        "one process runs many trials here, which rules out 'preload', 'trainer', 'resume_args', 'ranks' and "
        "'nodes'.");
  }
  const CommandBuilder fixed_at_start({.command = launch_spec.command, .env = launch_spec.env});
  for (const std::string& name : builtin_placeholders()) {
    if (!differs_for_each_trial(name) || contains(context.spec.parameter_names, name) ||
        !fixed_at_start.mentions(name)) {
      continue;
    }
    throw place.error(fmt::format(
        "{{{{{}}}}} differs for each trial, so it would take a new process each time. Have the script "
        "read the trial's variables inside its loop.",
        name));
  }
}

}  // namespace

const Keys<ScenarioContext>& warm_keys() {
  static const Keys<ScenarioContext> keys{
      {"preload", takes::scalar_or_list(), read_preload,
       "Python modules to import once for all trials, or auto"},
      {"reuse", takes::flag(), read_reuse,
       "Whether one process takes trial after trial, through onward.trials()"}};
  return keys;
}

void read_warm_keys(ScenarioContext& context) {
  warm_keys().read(context.node, context);
  LaunchSpec& launch_spec = context.scenario.launch_spec;
  const CommandText& command = launch_spec.command;
  launch_spec.could_preload = launch_spec.preload.empty() && !launch_spec.reuse &&
                              contains(command.script + join(command.arguments, " "), "python") &&
                              is_plain_python(launch_spec) == true;
}

}  // namespace onward
