#include <algorithm>

#include "base/shell_quote.h"
#include "base/suggest.h"
#include "cli/output.h"
#include "cli/starter_spec.h"
#include "cli/wandb/command.h"
#include "cli/wandb/files.h"

namespace onward {
namespace {

class InitCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"FILE", "", "Where to write it (default: onward.yaml)", &path_},
            {"--starter", "NAME", "Write the files of a tutorial: " + join(starter_names(), ", "), &starter_,
             join(starter_names(), " ")},
            {"--from-wandb", "FILE", "Convert this W&B sweep file, and name what cannot be carried over",
             &sweep_}};
  }

  ExitCode run() override {
    if (starter_ && sweep_) throw bad_input("give either --starter or --from-wandb.");
    if (starter_) return start_tutorial(*starter_);
    const std::string path = path_.value_or("onward.yaml");
    if (sweep_) {
      write_spec_from_wandb(*sweep_, path);
      print_message(fmt::format("Wrote {}, which needs {} beside it. See what it would run: onward plan {}",
                                path, kWandbAgentFile, shell_quote(path)));
      return ExitCode::ok;
    }
    write_starter_spec(path);
    print_message(fmt::format("Wrote {}. Try it as it is: onward run {}", path, shell_quote(path)));
    return ExitCode::ok;
  }

 private:
  static Strings starter_names() {
    Strings names;
    for (const Starter& starter : tutorial_starters()) names.push_back(starter.name);
    return names;
  }

  ExitCode start_tutorial(const std::string& name) const {
    const auto starter = std::ranges::find(tutorial_starters(), name, &Starter::name);
    if (starter == tutorial_starters().end()) {
      throw bad_input("there is no starter '{}'. {}", name,
                      suggest(name, starter_names(), "The starters are"));
    }
    const std::string path = path_.value_or(starter->main_file);
    const Strings written = write_tutorial_starter(*starter, path);
    print_message(
        fmt::format("Wrote {}. {} {}", join(written, " and "), starter->next_step, shell_quote(path)));
    return ExitCode::ok;
  }

  std::optional<std::string> path_;
  std::optional<std::string> starter_;
  std::optional<std::string> sweep_;
};

}  // namespace

CommandInfo init_command() {
  return {"init",
          "Write a starter spec or a tutorial's files, or convert a W&B sweep",
          {"onward init", "onward init bench.yaml", "onward init --starter gate",
           "onward init --from-wandb sweep.yaml"},
          std::make_unique<InitCommand>()};
}

}  // namespace onward
