#include "analysis/precision.h"
#include "base/path.h"
#include "cli/locate.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/running/bisection_printer.h"
#include "os/terminal.h"

namespace onward {
namespace {

class BisectCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {
        {"SPEC", "", "The spec of the benchmark, with its 'build'", &spec_},
        {"--good", "REV", "A revision from before the regression", &good_},
        {"--bad", "REV", "A revision that has it (default: HEAD)", &bad_},
        {"--metric", "NAME:min|max", "What got worse (default: the metric with a goal, or wall_s)", &metric_},
        {"--threshold", "SHARE", "The least change between the two that counts (default: 5%)", &threshold_},
        {"--max-repeats", "N", "The most rounds that one step may take (default: 100)", &max_repeats_},
        {"--first-parent", "", "Take each merged branch as one commit", &first_parent_},
        {"--where", "EXPR", "Only the cells for which EXPR holds", &flags_.where},
        {"--scenario", "NAME", "Only these scenarios", &flags_.scenarios},
        {"--set", "KEY=VALUE", "Override a key or a parameter", &flags_.overrides},
        {"--dir", "DIR", "The folder of its runs (default: runs/<spec's stem>.bisect beside the spec)",
         &dir_},
        {"-q,--quiet", "", "Show no progress", &quiet_},
        {"--format", "FORMAT", "table, json or jsonl", format_.option().target, "table json jsonl"}};
  }

  ExitCode run() override {
    if (format_.get() != Format::table && !format_.is_json()) {
      throw bad_input("bisect prints a table, json or jsonl.");
    }
    if (!good_) throw bad_input("name a revision from before the regression with --good.");
    flags_.spec = spec_;
    const std::string directory = folder_of_spec(spec_);
    const Repository repository(directory);
    BisectRequest request{.good = repository.commit_of(*good_),
                          .bad = repository.commit_of(bad_.value_or("HEAD")),
                          .threshold = parse_threshold(threshold_.value_or("5%")),
                          .max_rounds = static_cast<uint32_t>(
                              number_flag("--max-repeats", max_repeats_.value_or("100"), 3, 10'000)),
                          .first_parent = first_parent_};
    if (request.good == request.bad) throw bad_input("--good and --bad are the same commit.");
    const std::string folder =
        os::absolute_path(dir_.value_or(default_run_folder(directory, stem_of(spec_) + ".bisect", {})));
    CommitRuns runs(flags_, folder);
    const Spec spec = runs.spec_for({request.good, request.bad});
    const MetricCatalog catalog(spec);
    request.objective = MetricFlag(metric_.value_or(only_metric(spec))).objective(catalog);

    const Bisection bisection = bisect(request, repository, runs, [this](std::string_view line) {
      if (!quiet_) print_message(line);
    });
    if (!runs.has_launched()) {
      print_warning(fmt::format(
          "nothing was measured, since {} has all these results from before. To measure again, delete it.",
          os::short_path(folder)));
    }
    format_.is_json() ? print_json(bisection_as_value(request, bisection, repository))
                      : os::write_out(bisection_as_text(request, bisection, repository, catalog));
    return bisection.is_confirmed ? ExitCode::ok : ExitCode::trials_failed;
  }

 private:
  std::string only_metric(const Spec& spec) const {
    const std::vector<const Scenario*> scenarios = spec.selected_scenarios(list_flag(flags_.scenarios));
    const Strings metrics = scenarios.empty() ? Strings{"wall_s"} : precise_metrics(*scenarios.front());
    if (metrics.size() > 1 && !metric_) {
      throw bad_input("say with --metric which of {} got worse.", join(metrics, ", "));
    }
    return metrics.front();
  }

  std::string spec_;
  std::optional<std::string> good_;
  std::optional<std::string> bad_;
  std::optional<std::string> metric_;
  std::optional<std::string> threshold_;
  std::optional<std::string> max_repeats_;
  std::optional<std::string> dir_;
  bool first_parent_ = false;
  bool quiet_ = false;
  RunFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo bisect_command() {
  return {"bisect",
          "Find the commit that made a benchmark worse",
          {"onward bisect bench.yaml --good v1.2 --bad HEAD --metric wall_s:min"},
          std::make_unique<BisectCommand>()};
}

}  // namespace onward
