#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/terminal/best_table.h"
#include "report/winner.h"

namespace onward {
namespace {

class BestCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--metric", "NAME:min|max", "What to rank by (default: the objective)", &metric_},
            flags_.where_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const Strings folders = locate_runs(run_);
    const Dataset data = flags_.load({run_}, flags_.read_options());
    const auto chosen = metric_ ? std::optional(objective_named(*metric_, data)) : std::nullopt;
    const BestTrial best = find_best_trial(data, chosen, folders, present_spec(run_));
    const Strings warnings = warnings_about(best, data);

    if (is_json(format)) {
      print_json(best_as_value(best, warnings));
    } else if (is_flat(format)) {
      print_table(full_best_table(best), format);
    } else {
      print_table(brief_best_table(best, data.catalog), format);
      os::write_out(checkpoint_line(best, format == Format::markdown));
    }
    print_warnings(warnings);
    for (const std::string& note : notes_about(best, data)) print_note(note);
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::optional<std::string> metric_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo best_command() {
  return {"best",
          "Print the winner's row, with its checkpoint",
          {"onward best search.yaml --format json"},
          std::make_unique<BestCommand>()};
}

}  // namespace onward
