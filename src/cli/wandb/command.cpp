#include "cli/wandb/command.h"

#include "base/suggest.h"
#include "spec/nodes.h"

namespace onward {
namespace {

Strings sweep_command_words(const YamlNode& sweep) {
  const YamlNode* command = given(sweep, "command");
  if (command && !command->is_list()) throw wrong_type(*command, "command", "a list of arguments");
  if (!command || command->entries.empty()) return {"${env}", "${interpreter}", "${program}", "${args}"};
  static const Strings macros = words_of(
      "${env} ${interpreter} ${program} ${args} ${args_no_hyphens} ${args_no_boolean_flags} "
      "${args_no_equals} ${args_json} ${args_json_file} ${args_append_hydra} ${args_override_hydra}");
  Strings words;
  for (const YamlEntry& entry : command->entries) {
    if (!entry.node.is_scalar()) throw wrong_type(entry.node, "command", "one argument in each item");
    const std::string& word = words.emplace_back(entry.node.text);
    if (word.starts_with("${") && word.ends_with('}') && !word.starts_with("${envvar:") &&
        !contains(macros, word)) {
      throw entry.node.place.error(
          fmt::format("{} is not one of W&B's macros. {}", word, suggest(word, macros, "They are")));
    }
  }
  return words;
}

// W&B gives a script Python's spelling of an argument that is not text, such as True for `yes`.
void note_respelled_words(const YamlNode& sweep, SweepNotes& notes) {
  const YamlNode* command = given(sweep, "command");
  if (!command) return;
  for (const YamlEntry& entry : command->entries) {
    const Value value = sweep_value(entry.node, notes);
    const std::string in_wandb = value.is(Value::Kind::null) ? "None" : value.spelling();
    if (in_wandb == entry.node.text) continue;
    notes.add(entry.node, fmt::format("the argument '{}' stays as it is written, but W&B may pass {}.",
                                      entry.node.text, in_wandb));
  }
}

std::string sweep_program(const YamlNode& sweep, SweepNotes& notes) {
  if (const YamlNode* program = given(sweep, "program")) return read_text(*program, "program");
  notes.add(sweep,
            "the sweep names no 'program', so the command has train.py. Put your script in its place.");
  return "train.py";
}

}  // namespace

std::string sweep_command(const YamlNode& sweep, const SweepParameters& parameters, SweepNotes& notes) {
  Strings command{"python3", std::string(kWandbAgentFile)};
  for (const std::string& group : parameters.groups) {
    command.insert(command.end(), {"--nest", escape_placeholders(group)});
  }
  command.emplace_back("--");
  for (const std::string& word : sweep_command_words(sweep)) {
    if (word == "${env}") {
      command.emplace_back("/usr/bin/env");
    } else if (word == "${interpreter}") {
      command.emplace_back("python");
    } else if (word == "${program}") {
      command.push_back(escape_placeholders(sweep_program(sweep, notes)));
    } else if (word == "${args}" && parameters.suits_onward_args) {
      command.emplace_back("{{args}}");  // `onward plan` can then show the arguments.
    } else {
      command.push_back(escape_placeholders(word));
    }
  }
  note_respelled_words(sweep, notes);
  return yaml_value(Value::list_of_text(command));
}

}  // namespace onward
