#include "spec/launch_spec.h"

namespace onward {

CommandText LaunchSpec::full_command() const {
  CommandText full = command;
  full.arguments.insert(full.arguments.end(), test_selection.begin(), test_selection.end());
  const Command parsed(command);
  const bool has_place = std::ranges::find(parsed.placeholders(), "resume_args", &Placeholder::name) !=
                         parsed.placeholders().end();
  if (resume_args.empty() || has_place) return full;
  if (full.script.empty()) {
    full.arguments.emplace_back("{{resume_args}}");
  } else {
    full.script = std::string(trim(full.script)) + " {{resume_args}}";
  }
  return full;
}

}  // namespace onward
