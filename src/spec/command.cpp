#include "spec/command.h"

#include <algorithm>

#include "base/error.h"
#include "base/number.h"
#include "base/shell_quote.h"

namespace onward {
namespace {

using Context = ShellSlot::Context;
using Allows = ShellSlot::Allows;

bool can_stand_as_it_is(const ShellSlot& slot, std::string_view text) {
  const bool is_bare = slot.context == Context::bare;
  return is_plain_word(text) && !slot.glued && !(is_bare && is_shell_keyword(text));
}

// Any other value goes into a variable ahead of the script. Bash never runs what a variable expands to, so
// even a place whose quoting the scanner has misjudged cannot turn a value into code.
std::string spliced(const ShellSlot& slot, std::string_view text, Strings& variables) {
  if (can_stand_as_it_is(slot, text)) return std::string(text);
  add_unique(variables, text);
  const auto number = std::find(variables.begin(), variables.end(), text) - variables.begin() + 1;
  std::string reference = fmt::format("${{ONWARD_{}}}", number);
  switch (slot.context) {
    case Context::double_quotes:
      return reference;
    case Context::single_quotes:
      return "'\"" + reference + "\"'";
    case Context::ansi_quotes:
      return "'\"" + reference + "\"$'";
    case Context::bare:
      break;
  }
  return "\"" + reference + "\"";
}

}  // namespace

Command::Command(const CommandText& text) {
  if (!text.script.empty()) {
    script_ = Template::parse(text.script);
    slots_ = scan_shell(*script_);
    words_ = words_without_shell(*script_).value_or(std::vector<Template>());
    placeholders_ = script_->placeholders;
  }
  for (const std::string& argument : text.arguments) {
    const Template& word = words_.emplace_back(Template::parse(argument));
    placeholders_.insert(placeholders_.end(), word.placeholders.begin(), word.placeholders.end());
  }
}

void Command::check_value(size_t index, const Value& value) const {
  if (!restricts(index)) return;
  const ShellSlot& slot = slots_[index];
  const std::string text = text_for(placeholders_[index], [&](const std::string&) { return value; });
  if (slot.allows == Allows::number ? spells_number(text) : text.empty() || is_plain_word(text)) return;
  throw bad_input("{{{{{}}}}} stands inside {}, where the shell would take {} for code. {}",
                  placeholders_[index].name, slot.inside, single_quoted(text),
                  slot.allows == Allows::number ? "Only a number can stand there."
                                                : "Pass it in a variable, under 'env', and use that there.");
}

std::string Command::fill_slot(size_t index, const Template::Lookup& lookup, Strings& variables) const {
  const Placeholder& placeholder = placeholders_[index];
  const ShellSlot& slot = slots_[index];
  if (restricts(index)) {
    check_value(index, lookup(placeholder.name));
    const std::string text = text_for(placeholder, lookup);
    return contains(slot.inside, "((") && text.starts_with('-') ? " " + text
                                                                : text;  // x--2 is no subtraction
  }
  const Value value = value_for(placeholder, lookup);
  const bool is_flag_off = placeholder.flag && value.children().empty();
  if (is_flag_off) return "";
  if (!slot.alone || !value.is(Value::Kind::list)) {
    return spliced(slot, text_for(placeholder, lookup), variables);
  }
  Strings items;
  for (const Field& item : value.children()) items.push_back(spliced(slot, item.value.spelling(), variables));
  return join(items, " ");
}

Strings Command::shell_argv(const Template::Lookup& lookup) const {
  Strings variables;
  std::string script = script_->literals.front();
  for (size_t i = 0; i < slots_.size(); ++i) {
    script.append(fill_slot(i, lookup, variables)).append(script_->literals[i + 1]);
  }
  // Exported, for a function that the script hands to another shell.
  for (size_t i = variables.size(); i > 0; --i) {
    script.insert(0, fmt::format("export ONWARD_{}={}; ", i, single_quoted(variables[i - 1])));
  }
  // A leading '-' or '+' would make bash read the script as its own options.
  if (script.starts_with('-') || script.starts_with('+')) script.insert(0, " ");
  return {"bash", "-o", "pipefail", "-c", script};
}

Strings Command::argv(const Template::Lookup& lookup) const {
  if (words_.empty()) return shell_argv(lookup);
  Strings arguments;
  for (const Template& word : words_) word.append_arguments(lookup, arguments);
  if (arguments.empty()) throw bad_input("the command is empty once its placeholders are filled.");
  return arguments;
}

std::optional<Strings> Command::fallback_argv(const Template::Lookup& lookup) const {
  // A value may name a program, but never one of the shell's own commands, such as eval.
  if (!script_ || words_.empty() || !words_.front().placeholders.empty()) return std::nullopt;
  return shell_argv(lookup);
}

}  // namespace onward
