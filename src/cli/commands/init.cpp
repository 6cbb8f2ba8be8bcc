#include "base/shell_quote.h"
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
            {"--from-wandb", "FILE", "Convert this W&B sweep file, and name what cannot be carried over",
             &sweep_}};
  }

  ExitCode run() override {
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
  std::optional<std::string> path_;
  std::optional<std::string> sweep_;
};

}  // namespace

CommandInfo init_command() {
  return {"init",
          "Write a commented starter spec, or convert a W&B sweep",
          {"onward init", "onward init bench.yaml", "onward init --from-wandb sweep.yaml"},
          std::make_unique<InitCommand>()};
}

}  // namespace onward
