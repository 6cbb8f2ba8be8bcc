#include "analysis/importance.h"

#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "report/html/report_data.h"

namespace onward {
namespace {

class ImportanceCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {
        SourceFlags::argument(sources_),
        {"--metric", "NAME", "What the parameters should explain (default: the first objective)", &metric_},
        flags_.derive_option(),
        flags_.where_option(),
        flags_.key_option("The columns of numbers that are parameters, in a plain table"),
        format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    ReadOptions options = flags_.read_options(metric_ ? Strings{*metric_} : Strings());
    options.keep_runs = true;
    const Dataset data = flags_.load_some(sources_, options);
    const Objective objective = objective_in(data);
    const Importances found = find_importances(data, objective);
    Table table{.columns = {{"param"}, {"importance"}}};
    for (const auto& [param, share] : found.entries) {
      const bool is_for_people = !is_json(format) && !is_flat(format);
      table.rows.push_back({Value::text(param), is_for_people
                                                    ? Value::text(fmt::format("{:5.1f}%", 100 * share))
                                                    : Value::number(share)});
    }
    table.heading = "Each parameter's share in how " + objective.metric + " varies";
    print_table(table, format);
    print_warnings(found.warnings);
    return ExitCode::ok;
  }

 private:
  Objective objective_in(const Dataset& data) const {
    if (!metric_) {
      if (const auto objective = default_objective(data)) return *objective;
      throw bad_input("say which metric with --metric, or add an 'objective' to the spec.");
    }
    const MetricFlag metric(*metric_);
    check_metric(metric.name, {&data});
    return {metric.name, metric.goal.value_or(data.catalog.goal_of(metric.name).value_or(Goal::min))};
  }

  Strings sources_;
  std::optional<std::string> metric_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo importance_command() {
  return {"importance",
          "Print how much each parameter matters",
          {"onward importance search.yaml", "onward importance search.yaml --metric wall_s"},
          std::make_unique<ImportanceCommand>()};
}

}  // namespace onward
