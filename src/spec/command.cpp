#include "spec/command.h"

#include "base/error.h"
#include "base/number.h"

namespace onward {
namespace {

using Context = ShellSlot::Context;
using Needs = ShellSlot::Needs;

std::string as_bare(std::string_view text, bool glued) {
  return is_plain_word(text) && !glued && !is_shell_keyword(text) ? std::string(text) : single_quoted(text);
}

std::string quote_for(const ShellSlot& slot, std::string_view text) {
  switch (slot.context) {
    case Context::bare:
      return as_bare(text, slot.glued);
    case Context::single_quotes:
      return replace_all(text, "'", "'\\''");
    case Context::double_quotes:
      return is_plain_word(text) && !slot.glued ? std::string(text) : "\"" + single_quoted(text) + "\"";
    case Context::ansi_quotes:
      return "'" + single_quoted(text) + "$'";
    case Context::comment:
      break;
  }
  return "";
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
  if (slot.needs == Needs::number ? spells_number(text) : text.empty() || is_plain_word(text)) return;
  throw bad_input("{{{{{}}}}} stands inside {}, where the shell would take {} for code. {}",
                  placeholders_[index].name, slot.inside, single_quoted(text),
                  slot.needs == Needs::number ? "Only a number can stand there."
                                              : "Pass it in a variable, under 'env', and use that there.");
}

std::string Command::fill_slot(size_t index, const Template::Lookup& lookup) const {
  const Placeholder& placeholder = placeholders_[index];
  const ShellSlot& slot = slots_[index];
  if (restricts(index)) {
    check_value(index, lookup(placeholder.name));
    return text_for(placeholder, lookup);
  }
  const Value value = value_for(placeholder, lookup);
  if (!slot.alone || !value.is(Value::Kind::list)) return quote_for(slot, text_for(placeholder, lookup));
  Strings items;
  for (const Field& item : value.children()) items.push_back(as_bare(item.value.spelling(), slot.glued));
  return join(items, " ");
}

Strings Command::shell_argv(const Template::Lookup& lookup) const {
  std::string script = script_->literals.front();
  for (size_t i = 0; i < slots_.size(); ++i)
    script.append(fill_slot(i, lookup)).append(script_->literals[i + 1]);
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
