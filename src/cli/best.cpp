#include "analysis/objective.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/results_table.h"

namespace onward {
namespace {

class BestCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--metric", "NAME:min|max", "What to go by (default: the objective)", &metric_},
            flags_.where_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const Strings folders = locate_runs(run_);
    const Dataset data = flags_.load({run_}, flags_.read_options());
    const Aim aim = aim_for(folders.front(), data);
    const Row* best = best_row(data.rows, aim);
    if (!best) {
      throw Error(ExitCode::trials_failed,
                  fmt::format("no trial has ended ok with a finite '{}'.", aim.metric));
    }

    Value checkpoint;
    for (const std::string& folder : folders) {
      const RunView view(folder);
      const Trial* trial = view.state().find(best->trial);
      if (trial && !trial->checkpoints.empty()) {
        checkpoint = Value::text(view.run().layout().path_of(*trial->checkpoints.back()));
      }
    }
    if (is_json(format)) {
      Fields fields = best->to_fields();
      fields.push_back({"checkpoint", checkpoint});
      print_json(Value::map(std::move(fields)));
      return ExitCode::ok;
    }
    Table table = format == Format::csv ? full_table({*best}) : brief_table({*best}, data.legend);
    if (format == Format::csv) {
      table.columns.push_back({"checkpoint"});
      table.rows.front().push_back(checkpoint);
    } else {
      table.heading = fmt::format("The {} {}", aim.goal == Goal::min ? "lowest" : "highest", aim.metric);
    }
    print_table(table, format);
    if (format != Format::csv && checkpoint.is(Value::Kind::text)) {
      const std::string path = printable(os::short_path(checkpoint.spelling()));
      os::write_out(format == Format::table ? "checkpoint: " + path + "\n"
                                            : "\ncheckpoint: " + markdown_escaped(path) + "\n");
    }
    return ExitCode::ok;
  }

 private:
  Aim aim_for(const std::string& folder, const Dataset& data) const {
    if (metric_) return aim_named(*metric_, data);
    const RunView view(folder, present_spec(run_));
    if (const auto aim = view.spec() ? aim_of(*view.spec()) : std::nullopt) return *aim;
    throw bad_input(
        "say what is best: with an 'objective' in the spec, or with --metric NAME:min or NAME:max.");
  }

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
