#include "cli/complete_words.h"
#include "os/terminal.h"

namespace onward {
namespace {

class CompletionsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {{"SHELL", "", "bash or zsh", &shell_, "bash zsh"}}; }

  ExitCode run() override {
    os::write_out(completion_script(shell_));
    return ExitCode::ok;
  }

 private:
  std::string shell_;
};

}  // namespace

CommandInfo completions_command() {
  return {"completions",
          "Print the tab-completion script for bash or zsh",
          {"onward completions bash > ~/.local/share/bash-completion/completions/onward",
           "onward completions zsh > ~/.zfunc/_onward"},
          std::make_unique<CompletionsCommand>()};
}

}  // namespace onward
