#include "base/shell_quote.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/html/report_data.h"
#include "report/terminal/speedup_table.h"

namespace onward {
namespace {

// Returns the metric to compare without --metric, and points out if a report would choose another.
std::string unnamed_speedup_metric(const Dataset& data) {
  const auto usual = usual_speedup_metric(data);
  std::string metric = usual ? *usual : usual_timing(data);
  if (const auto objective = default_objective(data); objective && objective->metric != metric) {
    print_note(fmt::format("comparing {}. 'onward report' compares {}, as --metric {} does here.", metric,
                           objective->metric, shell_quote(objective->metric)));
  }
  return metric;
}

class SpeedupCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {
        SourceFlags::argument(sources_),
        {"--metric", "NAME", "What to compare (default: the time); NAME:max if higher is faster", &metric_},
        {"--by", "A,B", "The parameter whose values are the variants, or several", &by_},
        {"--baseline", "VALUE",
         "The variant that the others are measured against; for several parameters, a value of each",
         &baseline_},
        flags_.key_option("What pairs rows; the first names the workload (default: all that varies)"),
        flags_.discard_option(),
        {"--baseline-at", "WHEN", "Which of the baseline's results to use: oldest (the default) or latest",
         &baseline_at_, "oldest latest"},
        {"--history", "", "The geometric means of every date, not only the latest", &history_},
        flags_.derive_option(),
        flags_.where_option(),
        flags_.require_option(),
        flags_.all_option(),
        format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    if (!by_ || !baseline_) throw bad_input("give --by and --baseline, as in: --by backend --baseline eager");
    if (baseline_at_ && !is_one_of(*baseline_at_, "oldest latest")) {
      throw bad_input("--baseline-at takes oldest or latest, not '{}'.", *baseline_at_);
    }
    const Dataset data =
        flags_.load_some(sources_, flags_.read_options(metric_ ? Strings{*metric_} : Strings(), *by_));
    const MetricFlag metric(metric_ ? *metric_ : unnamed_speedup_metric(data));
    check_metric(metric.name, {&data});
    for (const std::string& name : flags_.key()) check_key_name("--key", name, {&data});
    const auto goal = metric.goal ? metric.goal : data.catalog.goal_of(metric.name);
    if (!goal) {
      print_note(fmt::format("assuming that a lower {0} is faster. If it is not, write --metric {0}:max.",
                             metric.name));
    }

    const SpeedupQuestion question{metric.name,  goal.value_or(Goal::min), *by_, *baseline_,
                                   flags_.key(), baseline_at_ == "latest"};
    const Speedups speedups = compute_speedups(data, question);
    if (is_json(format)) {
      print_json(speedups_as_value(speedups, history_));
    } else if (is_flat(format)) {
      print_table(full_speedup_table(speedups, history_), format);
    } else {
      print_table(workload_table(speedups, question), format);
      if (history_) os::write_out("\n");
      if (history_) print_table(history_table(speedups, question), format);
    }
    print_warnings(speedups.warnings);
    return ExitCode::ok;
  }

 private:
  Strings sources_;
  std::optional<std::string> metric_;
  std::optional<std::string> by_;
  std::optional<std::string> baseline_;
  std::optional<std::string> baseline_at_;
  bool history_ = false;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo speedup_command() {
  return {"speedup",
          "Say how much faster each variant is than a baseline",
          {"onward speedup bench.yaml --by backend --baseline eager",
           "onward speedup results.jsonl --metric total_time --discard 3 --by dynamo,xla "
           "--baseline inductor,null",
           "onward speedup gbench.json --by family --baseline BM_loop"},
          std::make_unique<SpeedupCommand>()};
}

}  // namespace onward
