#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "spec/template.h"

namespace onward {

// Describes how bash will read a value that is put in one placeholder's place, so that Command can quote it.
struct ShellSlot {
  enum class Context : uint8_t { bare, single_quotes, double_quotes, ansi_quotes };
  // Some places cannot be quoted for, so only a value that needs no quoting is safe there.
  enum class Allows : uint8_t { anything, plain_word, number };

  Context context = Context::bare;
  Allows allows = Allows::anything;
  std::string_view inside;  // the construct that imposes `allows`
  bool alone = false;       // a whole unquoted word
  bool glued = false;       // unquoted, even a plain word would join its neighbour: $x{{v}}, {{v}}>file
};

// Returns a slot for each placeholder of a shell string. Throws if no value at all would be safe in one.
std::vector<ShellSlot> scan_shell(const Template& script);

// Returns the words of a script that uses nothing of the shell but its quotes, and so can run without one.
std::optional<std::vector<Template>> words_without_shell(const Template& script);

bool is_shell_keyword(std::string_view word);

}  // namespace onward
