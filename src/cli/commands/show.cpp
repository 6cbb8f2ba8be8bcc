#include "analysis/best_checkpoints.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/terminal.h"
#include "report/terminal/trial_text.h"

namespace onward {
namespace {

class ShowCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_), trial_argument(&trial_), format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const auto view = open_run_of(run_, trial_, present_spec(run_));
    Warnings warnings;
    Row row = view->find(trial_, warnings);
    add_checkpoint(view->run(), view->state().find(row.trial), view->keys_for(row.scenario), row);
    if (is_json(format)) {
      print_json(details_of(*view, row).as_value(row));
    } else if (format == Format::table) {
      os::write_out(details_as_text(row, details_of(*view, row), view->catalog()));
    } else {
      print_rows({row}, format, view->catalog());
    }
    print_warnings(warnings.lines());
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::string trial_;
  FormatFlag format_;
};

}  // namespace

CommandInfo show_command() {
  return {"show",
          "Print a trial, its attempts, and a command that repeats it",
          {"onward show bench.yaml 9f2c41d0"},
          std::make_unique<ShowCommand>()};
}

}  // namespace onward
