#include "analysis/run_view.h"
#include "analysis/step_rows.h"
#include "cli/locate.h"
#include "cli/output.h"

namespace onward {
namespace {

class MetricsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            trial_argument(&trial_),
            {"--all", "", "Also the rows that a restart has superseded", &all_},
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const auto opened = open_run_of(run_, trial_, present_spec(run_));
    const RunView& view = *opened;
    Warnings warnings;
    const Row row = view.find(trial_, warnings);
    std::vector<Fields> rows;
    if (const Trial* trial = view.state().find(row.trial)) {
      Warnings ignored_warnings;
      rows =
          step_rows(MetricHistory(view.run(), *trial, view.keys_for(row.scenario), ignored_warnings), all_);
    }
    if (is_json(format)) {
      print_records(rows, format);
    } else if (!rows.empty()) {
      Table table = table_of(rows);
      const MetricCatalog catalog = view.catalog();
      for (Column& column : table.columns) {
        column = {column.name, !is_one_of(column.name, "step attempt superseded"),
                  catalog.unit_of(column.name)};
      }
      print_table(table, format);
    }
    if (rows.empty()) print_note(fmt::format("trial {} has reported no numbers.", to_string(row.trial)));
    print_warnings(warnings.lines());
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::string trial_;
  bool all_ = false;
  FormatFlag format_;
};

}  // namespace

CommandInfo metrics_command() {
  return {"metrics",
          "Print a trial's metrics, one row for each step or line",
          {"onward metrics train.yaml 9f2c41d0 --format csv"},
          std::make_unique<MetricsCommand>()};
}

}  // namespace onward
