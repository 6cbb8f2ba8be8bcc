#include "analysis/run_view.h"
#include "analysis/step_rows.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/source_flags.h"

namespace onward {
namespace {

void print_step_rows(const std::vector<Fields>& rows, const MetricCatalog& catalog, Format format) {
  if (is_json(format) || rows.empty()) return print_records(rows, format);
  Table table = table_of(rows);
  for (Column& column : table.columns) {
    column = {column.name, !is_one_of(column.name, "trial step attempt superseded"),
              catalog.unit_of(column.name)};
  }
  print_table(table, format);
}

class MetricsCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"RUN", "", "A run folder or its spec; with no TRIAL, any source", &run_},
            trial_argument(&trial_),
            {"--all", "", "Also the rows that a restart has superseded", &all_},
            format_.option()};
  }

  ExitCode run() override {
    trial_ ? print_one_trial(*trial_, format_.get()) : print_all_trials(format_.get());
    return ExitCode::ok;
  }

 private:
  void print_one_trial(const std::string& id, Format format) const {
    const auto opened = open_run_of(run_, id, present_spec(run_));
    const RunView& view = *opened;
    Warnings warnings;
    const Row row = view.find(id, warnings);
    std::vector<Fields> rows;
    if (const Trial* trial = view.state().find(row.trial)) {
      Warnings ignored_warnings;
      rows =
          step_rows(MetricHistory(view.run(), *trial, view.keys_for(row.scenario), ignored_warnings), all_);
    }
    print_step_rows(rows, view.catalog(), format);
    if (rows.empty()) print_note(fmt::format("trial {} has reported no numbers.", to_string(row.trial)));
    print_warnings(warnings.lines());
  }

  void print_all_trials(Format format) const {
    std::vector<Fields> rows;
    ReadOptions options;
    gather_step_rows(options, all_, rows);
    const Dataset data = SourceFlags().load({run_}, options);
    print_step_rows(rows, data.catalog, format);
    if (rows.empty()) print_note("no trial has reported any numbers.");
  }

  std::string run_;
  std::optional<std::string> trial_;
  bool all_ = false;
  FormatFlag format_;
};

}  // namespace

CommandInfo metrics_command() {
  return {"metrics",
          "Print the metrics of one trial or of all, one row for each step or line",
          {"onward metrics train.yaml 9f2c41d0", "onward metrics train.yaml --format csv"},
          std::make_unique<MetricsCommand>()};
}

}  // namespace onward
