#include "run/verify.h"

#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/running/run_flags.h"
#include "os/terminal.h"

namespace onward {
namespace {

class VerifyCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {
        run_argument(run_),
        {"--repair", "", "Save the readable records of a damaged journal, and keep the original", &repair_},
        {"--spec", "SPEC", "For --repair, if the journal has lost its record of the spec", &spec_},
        format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const auto spec_path = spec_ || os::disk().is_folder(run_) ? spec_ : std::optional(run_);
    const Verification result = verify_runs(locate_runs(run_), repair_, [&](const RunLayout& layout) {
      return spec_path ? std::optional(spec_source_for(layout, *spec_path)) : std::nullopt;
    });
    if (format == Format::table) {
      for (const Damage& damage : result.damage) {
        os::write_out(printable(fmt::format("{}: {}.", os::short_path(damage.path), damage.problem)) + "\n");
      }
    } else {
      std::vector<Fields> records;
      for (const Damage& damage : result.damage) records.push_back(damage.to_fields());
      print_records(records, format);
    }
    for (const std::string& line : result.messages) print_message(line);
    return result.exit_code();
  }

 private:
  std::string run_;
  bool repair_ = false;
  std::optional<std::string> spec_;
  FormatFlag format_;
};

}  // namespace

CommandInfo verify_command() {
  return {"verify",
          "Check a run's journal, raw files and checkpoints",
          {"onward verify runs/bench", "onward verify bench.yaml --repair"},
          std::make_unique<VerifyCommand>()};
}

}  // namespace onward
