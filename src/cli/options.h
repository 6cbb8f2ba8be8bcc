#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/text.h"

// Commands describe their arguments with these plain types, so that only dispatch.cpp has to compile CLI11.
namespace onward {

// One flag or positional argument of a command. The parser, --help, the completions and the man page all come
// from it.
struct Option {
  // The variable that receives the value. Its type says whether the option is a switch, a single value, an
  // optional value or a list.
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*, Strings*>;

  // Such as "-j,--parallel". A name with no dash is positional, and is required unless its target is
  // optional.
  std::string names;
  std::string value_name;
  std::string help;
  Target target;
  std::string choices;  // the values that a shell may complete, separated by spaces
};

// The interface of a command such as `onward best`. The dispatcher calls options, stores the parsed arguments
// in their targets, and then calls run once, all on the main thread.
class Subcommand {
 public:
  virtual ~Subcommand() = default;

  // Returns the command's options, whose targets are its own members.
  virtual std::vector<Option> options() = 0;
  // Returns where to store the words after `--`, or null if the command takes none.
  virtual Strings* trailing_words() { return nullptr; }
  // Carries out the command. It reports a failure by throwing an Error.
  virtual ExitCode run() = 0;
};

// A command together with its name and help text.
struct CommandInfo {
  std::string name;
  std::string summary;
  Strings examples;
  std::unique_ptr<Subcommand> command;
};

// Each of these is defined in its own file of cli/commands, and listed in dispatch.cpp.
CommandInfo run_command();
CommandInfo plan_command();
CommandInfo init_command();
CommandInfo status_command();
CommandInfo list_command();
CommandInfo results_command();
CommandInfo summary_command();
CommandInfo speedup_command();
CommandInfo compare_command();
CommandInfo history_command();
CommandInfo sql_command();
CommandInfo show_command();
CommandInfo logs_command();
CommandInfo metrics_command();
CommandInfo tensorboard_command();
CommandInfo check_resume_command();
CommandInfo verify_command();
CommandInfo clean_command();
CommandInfo best_command();
CommandInfo importance_command();
CommandInfo replay_command();
CommandInfo bisect_command();
CommandInfo stop_command();
CommandInfo cancel_command();
CommandInfo doctor_command();
CommandInfo report_command();
CommandInfo serve_command();
CommandInfo schema_command();
CommandInfo completions_command();

// Parses a flag's value as a whole number from `least` to `most`, and throws if it is not one.
uint64_t number_flag(std::string_view flag, const std::string& text, uint64_t least, uint64_t most);

// Returns the distinct values of a flag that may be repeated, each time with several values between commas.
Strings list_flag(const Strings& given);

}  // namespace onward
