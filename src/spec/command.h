#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "spec/shell_scan.h"
#include "spec/template.h"

namespace onward {

// A command as a spec gives it: either a shell string or a list of arguments. It is empty if there is none.
struct CommandText {
  std::string script;
  Strings arguments;

  bool empty() const { return script.empty() && arguments.empty(); }
  bool operator==(const CommandText&) const = default;
};

// A parsed command. It fills the placeholders so that each value reaches the program byte for byte, and is
// never run as shell code. It is immutable, so any thread may use it.
class Command {
 public:
  Command() = default;
  explicit Command(const CommandText& text);  // throws if it is malformed

  bool empty() const { return !script_ && words_.empty(); }
  const std::vector<Placeholder>& placeholders() const { return placeholders_; }

  // Returns whether only some values can be made safe at the place of placeholders()[index].
  bool restricts(size_t index) const {
    return script_ && slots_[index].allows != ShellSlot::Allows::anything;
  }
  // Throws if the value cannot be made safe at that place.
  void check_value(size_t index, const Value& value) const;

  // Returns the arguments to execute. A shell string that needs no shell is run directly.
  Strings argv(const Template::Lookup& lookup) const;

  // Returns the same command through the shell, if argv() bypasses it. It is tried when the program cannot be
  // executed, because the shell also knows functions, and scripts with no #! line.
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
