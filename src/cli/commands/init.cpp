#include "base/shell_quote.h"
#include "cli/output.h"
#include "cli/starter_spec.h"

namespace onward {
namespace {

class InitCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"FILE", "", "Where to write it (default: onward.yaml)", &path_}};
  }

  ExitCode run() override {
    const std::string path = path_.value_or("onward.yaml");
    write_starter_spec(path);
    print_message(fmt::format("Wrote {}. Try it as it is: onward run {}", path, shell_quote(path)));
    return ExitCode::ok;
  }

 private:
  std::optional<std::string> path_;
};

}  // namespace

CommandInfo init_command() {
  return {"init",
          "Write a commented starter spec",
          {"onward init", "onward init bench.yaml"},
          std::make_unique<InitCommand>()};
}

}  // namespace onward
