
#include "cli/options.h"
#include "os/terminal.h"

namespace onward {
namespace {

constexpr std::string_view kBashScript = R"bash(# Onward's completions for bash.
# In ~/.bashrc: eval "$(onward completions bash)"
_onward() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    if [[ $line == :files ]]; then
      compopt -o default
    else
      COMPREPLY+=("${line%%$'\t'*}")
    fi
  done < <("${1/#\~/$HOME}" complete-words "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
}
complete -F _onward onward
)bash";

constexpr std::string_view kZshScript = R"zsh(#compdef onward
# Onward's completions for zsh. Save as _onward in a folder of $fpath; or in ~/.zshrc, after compinit:
# eval "$(onward completions zsh)"
_onward() {
  local -a lines
  lines=(${(f)"$(${(Q)~words[1]} complete-words "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compset -P '--[^=]#='
  if [[ $lines[1] == :files ]]; then
    _files
  else
    lines=("${(@)lines/$'\t'/:}")
    _describe onward lines
  fi
}
if [[ $funcstack[1] == _onward ]]; then _onward "$@"; else compdef _onward onward; fi
)zsh";

class CompletionsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {{"SHELL", "", "bash or zsh", &shell_, "bash zsh"}}; }

  ExitCode run() override {
    if (!is_one_of(shell_, "bash zsh")) {
      throw bad_input("there are completions for bash and zsh, but not for '{}'.", shell_);
    }
    os::write_out(shell_ == "bash" ? kBashScript : kZshScript);
    return ExitCode::ok;
  }

 private:
  std::string shell_;
};

}  // namespace

CommandInfo completions_command() {
  return {"completions",
          "Print the script with which bash or zsh completes Onward's words",
          {"onward completions bash > ~/.local/share/bash-completion/completions/onward",
           "onward completions zsh > ~/.zfunc/_onward"},
          std::make_unique<CompletionsCommand>()};
}

}  // namespace onward
