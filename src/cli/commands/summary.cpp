#include "analysis/measurement_warnings.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "report/labels.h"
#include "report/terminal/summary_table.h"

namespace onward {
namespace {

class SummaryCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {SourceFlags::argument(sources_),
            {"--metric", "NAME", "Only these metrics, with all their statistics", &metrics_},
            flags_.discard_option(),
            flags_.derive_option(),
            flags_.where_option(),
            flags_.require_option(),
            flags_.all_option(),
            flags_.key_option("The columns of numbers that are parameters, in a plain table"),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const ReadOptions options = flags_.read_options(list_flag(metrics_));
    const Dataset data = flags_.load(sources_, options);
    if (data.rows.empty()) {
      print_records({}, format);
      flags_.note_no_rows();
      return ExitCode::ok;
    }
    for (const std::string& metric : options.roles.metrics) check_metric(metric, {&data});
    const std::vector<Group> groups = group_rows(data, Batches::pooled);
    Summary summary{data, groups, metrics_.empty() ? numeric_metrics(data.rows) : options.roles.metrics};
    if (is_json(format)) {
      print_json_list(
          groups.size(), [&](size_t i) { return summary.as_json(groups[i]); }, format);
    } else if (is_flat(format)) {
      print_table(summary.full_table(), format);
    } else {
      if (metrics_.empty()) summary.metrics = by_interest(summary.metrics);
      print_table(summary.brief_table(!metrics_.empty()), format);
    }
    print_warnings(measurement_warnings(
        groups, metrics_.empty() ? names_in(data.rows, &Row::metrics) : summary.metrics, data.catalog));
    print_warnings(origin_warnings(groups));
    return ExitCode::ok;
  }

 private:
  Strings sources_;
  Strings metrics_;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo summary_command() {
  return {"summary",
          "Print one row for each cell, with statistics",
          {"onward summary bench.yaml", "onward summary runs/bench.shard-* --metric wall_s"},
          std::make_unique<SummaryCommand>()};
}

}  // namespace onward
