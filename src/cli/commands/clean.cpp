#include "run/clean.h"

#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "report/winner.h"

namespace onward {
namespace {

class CleanCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--dry-run", "", "Only say what would be freed", &dry_run_},
            {"-y,--yes", "", "Do not ask", &yes_}};
  }

  ExitCode run() override {
    for (const std::string& folder : locate_runs(run_)) clean(folder);
    return ExitCode::ok;
  }

 private:
  void clean(const std::string& folder) const {
    const auto spec_path = os::disk().is_folder(run_) ? std::nullopt : std::optional(run_);
    CheckpointCleanup cleanup(folder, spec_path, print_owner_is_silent);
    for (const std::string& line : describe_protected(cleanup.kept())) print_message(line);
    const std::string amount = fmt::format("{} in {}", format_size(cleanup.bytes()), cleanup.run_name());
    if (dry_run_) return print_message(fmt::format("Would free {}.", amount));
    if (cleanup.bytes() > 0 && !yes_) {
      confirm(fmt::format("Delete {}? A trial that loses its checkpoints can only start again from step 0.",
                          printable(amount)));
    }
    cleanup.apply();
    print_message(fmt::format(
        "Freed {}. A retry of a trial that lost its checkpoints would start from step 0.", amount));
  }

  std::string run_;
  bool dry_run_ = false;
  bool yes_ = false;
};

}  // namespace

CommandInfo clean_command() {
  return {"clean",
          "Free the checkpoints of finished trials, except the winners'",
          {"onward clean train.yaml --dry-run"},
          std::make_unique<CleanCommand>()};
}

}  // namespace onward
