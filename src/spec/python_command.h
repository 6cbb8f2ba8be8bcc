#pragma once

#include <optional>

#include "base/text.h"

namespace onward {

// The parts of a command of the form `python [OPTIONS] SCRIPT ...` or `python [OPTIONS] -m MODULE ...`.
struct PythonCommand {
  // Returns nothing for a command of any other form.
  static std::optional<PythonCommand> of(const Strings& argv);

  Strings interpreter;  // Python and its own options. The script, or -m, comes next.
  std::string script;   // Exactly one of these two is set.
  std::string module;

  bool operator==(const PythonCommand&) const = default;
};

}  // namespace onward
