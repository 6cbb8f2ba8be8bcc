#include "spec/python_command.h"

#include "base/pattern.h"

namespace onward {

std::optional<PythonCommand> PythonCommand::of(const Strings& argv) {
  static const Pattern python(R"((^|/)python[\d.]*$)");
  static const Pattern option(R"(^-([bBEIOPqsSu]+|[WX].+)$)");
  if (argv.empty() || !python.is_in(argv.front())) return std::nullopt;
  size_t next = 1;
  while (next < argv.size() && (option.is_in(argv[next]) || is_one_of(argv[next], "-W -X"))) {
    next += is_one_of(argv[next], "-W -X") ? 2 : 1;
  }
  if (next >= argv.size()) return std::nullopt;
  PythonCommand command{{argv.begin(), argv.begin() + static_cast<ptrdiff_t>(next)}};
  if (argv[next] == "-m" && next + 1 < argv.size()) {
    command.module = argv[next + 1];
  } else if (argv[next].ends_with(".py")) {
    command.script = argv[next];
  } else {
    return std::nullopt;
  }
  return command;
}

}  // namespace onward
