#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "spec/template.h"

namespace onward {

// How bash will read what is put in a placeholder's place.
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

// One slot for each placeholder. Throws where no value at all would be safe.
std::vector<ShellSlot> scan_shell(const Template& script);

// The words of a script that uses nothing of the shell but its quotes, so that it can run without one.
std::optional<std::vector<Template>> words_without_shell(const Template& script);

bool is_shell_keyword(std::string_view word);

}  // namespace onward
