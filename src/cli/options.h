#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/text.h"

// Commands describe their arguments with these plain types, which keeps the parser's heavy header in one
// file.
namespace onward {

struct Option {
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*, Strings*>;

  std::string
      names;  // "-j,--parallel"; a name with no dash is positional, and required unless it is an optional
  std::string value_name;
  std::string help;
  Target target;
  std::string choices;  // between spaces, for a shell to complete
};

class Subcommand {
 public:
  virtual ~Subcommand() = default;

  virtual std::vector<Option> options() = 0;
  // Where the words after `--` go, for a command that takes any.
  virtual Strings* trailing_words() { return nullptr; }
  virtual ExitCode run() = 0;
};

struct CommandInfo {
  std::string name;
  std::string summary;
  Strings examples;
  std::unique_ptr<Subcommand> command;
};

CommandInfo run_command();
CommandInfo plan_command();
CommandInfo init_command();
CommandInfo status_command();
CommandInfo results_command();
CommandInfo summary_command();
CommandInfo speedup_command();
CommandInfo compare_command();
CommandInfo sql_command();
CommandInfo show_command();
CommandInfo logs_command();
CommandInfo metrics_command();
CommandInfo tensorboard_command();
CommandInfo check_resume_command();
CommandInfo verify_command();
CommandInfo clean_command();
CommandInfo best_command();
CommandInfo replay_command();
CommandInfo stop_command();
CommandInfo cancel_command();
CommandInfo doctor_command();
CommandInfo report_command();
CommandInfo serve_command();
CommandInfo schema_command();
CommandInfo completions_command();

uint64_t number_flag(std::string_view flag, const std::string& text, uint64_t least, uint64_t most);

// A flag that may be repeated, each time with several values between commas.
Strings list_flag(const Strings& given);

}  // namespace onward
