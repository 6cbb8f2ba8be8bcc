#include "cli/complete_words.h"

#include <algorithm>

#include "analysis/run_view.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "report/labels.h"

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

constexpr const char* kAnyFile = ":files\n";

class Candidates {
 public:
  explicit Candidates(std::string typed) : typed_(std::move(typed)) {}

  void offer(std::string_view word, std::string_view description = "") {
    if (!word.starts_with(typed_)) return;
    lines_ += fmt::format("{}{}{}\n", word, description.empty() ? "" : "\t", printable(description));
  }
  const std::string& lines() const { return lines_; }

 private:
  std::string typed_;
  std::string lines_;
};

bool is_flag(const Option& option) { return option.names.starts_with('-'); }

const Option* flag_with_value(const std::vector<Option>& options, std::string_view word) {
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return is_flag(option) && !std::holds_alternative<bool*>(option.target) &&
           is_one_of(word, replace_all(option.names, ",", " "));
  });
  return found == options.end() ? nullptr : &*found;
}

// Splits "--flag=value" into two words. Bash does that itself, but leaves a "=" between them, which this
// drops.
Strings with_values_apart(const Strings& words) {
  Strings apart;
  for (const std::string& word : words) {
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    if (word != "=" || &word == &words.back()) apart.push_back(word.substr(0, equals));
    if (equals != std::string::npos) apart.push_back(word.substr(equals + 1));
  }
  return apart;
}

std::string complete_value(const Option& option, const Strings& positionals, Candidates candidates) {
  const std::string& kind = is_flag(option) ? option.value_name : option.names;
  if (is_one_of(kind, "RUN SPEC SOURCE OLD NEW FILE DIR")) return kAnyFile;
  for (const std::string_view choice : split_words(option.choices)) candidates.offer(choice);
  for (const std::string& folder :
       kind == "TRIAL" && !positionals.empty() ? locate_runs(positionals.front()) : Strings()) {
    RunView(folder).for_each(false, [&](TrialRef ref) {
      candidates.offer(short_id(ref.id()), fmt::format("{} {}", name_of(ref.status()),
                                                       describe_params(ref.planned->cell->params)));
    });
  }
  return candidates.lines();
}

// `before` has the words between the command's name and the one that is being typed.
std::string complete_argument(const std::vector<Option>& options, const Strings& before,
                              const std::string& typed) {
  if (contains(before, "--")) return kAnyFile;
  Candidates candidates(typed);
  Strings positionals;
  for (size_t i = 0; i < before.size(); ++i) {
    const Option* flag = flag_with_value(options, before[i]);
    if (flag && ++i == before.size()) return complete_value(*flag, positionals, candidates);
    if (!flag && !before[i].starts_with('-')) positionals.push_back(before[i]);
  }
  size_t position = 0;
  for (const Option& option : options) {
    if (is_flag(option) || typed.starts_with('-')) continue;
    if (position++ == positionals.size() || std::holds_alternative<Strings*>(option.target)) {
      return complete_value(option, positionals, candidates);
    }
  }
  for (const Option& option : options) {
    if (is_flag(option)) candidates.offer(split(option.names, ',').back(), option.help);
  }
  candidates.offer("--help", "Say what the command does, with an example");
  return candidates.lines();
}

}  // namespace

std::string_view completion_script(std::string_view shell) {
  if (shell == "bash") return kBashScript;
  if (shell == "zsh") return kZshScript;
  throw bad_input("there are completions for bash and zsh, but not for '{}'.", shell);
}

std::string complete_words(std::vector<CommandInfo>& commands, Strings words) {
  words = with_values_apart(words.empty() ? Strings{""} : words);
  const std::string typed = words.back();
  words.pop_back();
  if (words.empty() || words == Strings{"help"}) {
    Candidates candidates(typed);
    for (const CommandInfo& info : commands) candidates.offer(info.name, info.summary);
    if (typed.starts_with('-')) {
      for (const char* flag : {"--help", "--version"}) candidates.offer(flag);
    }
    return candidates.lines();
  }
  const auto info = std::ranges::find(commands, words.front(), &CommandInfo::name);
  if (info == commands.end()) return "";
  return complete_argument(info->command->options(), {words.begin() + 1, words.end()}, typed);
}

}  // namespace onward
