#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "spec/shell_scan.h"
#include "spec/template.h"

namespace onward {

// A command as a spec gives it: a shell string, or a list of arguments. Empty if there is none.
struct CommandText {
  std::string script;
  Strings arguments;

  bool empty() const { return script.empty() && arguments.empty(); }
  bool operator==(const CommandText&) const = default;
};

// Fills a command's placeholders so that each value arrives byte for byte, and is never run as shell code.
class Command {
 public:
  Command() = default;
  explicit Command(const CommandText& text);  // throws if it is malformed

  bool empty() const { return !script_ && words_.empty(); }
  const std::vector<Placeholder>& placeholders() const { return placeholders_; }

  // Whether only some values can be made safe at the place of placeholders()[index]; and a check that throws.
  bool restricts(size_t index) const {
    return script_ && slots_[index].allows != ShellSlot::Allows::anything;
  }
  void check_value(size_t index, const Value& value) const;

  Strings argv(const Template::Lookup& lookup) const;

  // For a string that argv() runs directly: the same through the shell, which also knows functions
  // and scripts that have no #! line.
  std::optional<Strings> fallback_argv(const Template::Lookup& lookup) const;

 private:
  Strings shell_argv(const Template::Lookup& lookup) const;
  std::string fill_slot(size_t index, const Template::Lookup& lookup, Strings& variables) const;

  std::optional<Template> script_;
  std::vector<ShellSlot> slots_;
  std::vector<Template> words_;  // empty if it needs the shell
  std::vector<Placeholder> placeholders_;
};

}  // namespace onward
