#include "analysis/stale_results.h"
#include "base/suggest.h"
#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/comparison_junit.h"
#include "report/terminal/comparison_markdown.h"
#include "report/terminal/comparison_table.h"

namespace onward {
namespace {

class CompareCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"OLD", "", "A run folder, its spec, or a results file; with --by, the only source", &old_},
            {"NEW", "", "The same, to judge against OLD", &new_},
            {"--by", "PARAM", "Compare this parameter's values within one source", &by_},
            {"--baseline", "VALUE", "The value of --by that the others are judged against", &baseline_},
            {"--metric", "NAME:min|max",
             "What to compare, and which way is better (default: those with a goal, or the time)", &metrics_},
            flags_.key_option("What pairs rows (default: all that varies)"),
            {"--threshold", "[METRIC=]SHARE", "The least change that counts (default: 5%); can be repeated",
             &thresholds_},
            {"--fail-on", "VERDICT,...", "Fail on these as well as on regressed and broken", &fail_on_,
             join(verdict_names(), " ")},
            {"--strict", "", "Also fail on what is inconclusive, and on stale or mostly unpaired results",
             &strict_},
            flags_.discard_option(),
            flags_.derive_option(),
            flags_.where_option(),
            flags_.require_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const Gate gate = chosen_gate();
    const ThresholdFlags thresholds(thresholds_);
    check_sides();
    ReadOptions options = flags_.read_options(list_flag(metrics_), by_.value_or(""));
    // A spec stands for its revisions as they are now, and a run folder for what it measured.
    options.keep_runs = by_ && present_spec(old_);
    const Dataset before = flags_.load_some({old_}, options);
    options.keep_runs = true;  // for unmeasured_commit
    const Dataset other = new_ ? flags_.load_some({*new_}, options) : Dataset();
    const Dataset& after = new_ ? other : before;
    for (const std::string& name : flags_.key()) check_key_name("--key", name, {&before, &after});
    const std::vector<Objective> objectives = objectives_to_compare(list_flag(metrics_), before, after);
    thresholds.check(objectives);

    Comparison comparison =
        by_ && baseline_
            ? compare_variants(before, {*by_, *baseline_}, objectives, flags_.key(), thresholds.usual,
                               thresholds.by_metric)
            : compare(before, after, objectives, flags_.key(), thresholds.usual, thresholds.by_metric);
    if (const Strings moved = moved_revisions(before); !moved.empty()) {
      comparison.alerts.push_back(
          fmt::format("the results are stale: {} has moved since it was measured. Run the spec again.",
                      join(moved, ", ")));
    }
    print(comparison, after.catalog, gate, format);
    print_messages(comparison, format);
    return gate.fails(comparison) ? ExitCode::trials_failed : ExitCode::ok;
  }

 private:
  static Strings verdict_names() { return {kChangeVerdictNames.begin(), kChangeVerdictNames.end()}; }

  void check_sides() const {
    if (by_.has_value() != baseline_.has_value()) {
      throw bad_input("give both --by and --baseline, as in: --by revision --baseline main");
    }
    if (by_ && new_) throw bad_input("--by compares within one source, so give only one.");
    if (!by_ && !new_) {
      throw bad_input("NEW is required, unless --by and --baseline name variants within {}.", old_);
    }
  }

  Gate chosen_gate() const {
    Gate gate{.fails_on_alerts = strict_};
    if (strict_) gate.failing.insert(ChangeVerdict::inconclusive);
    for (const std::string& name : list_flag(fail_on_)) {
      const auto* found = std::ranges::find(kChangeVerdictNames, name);
      if (found == kChangeVerdictNames.end()) {
        throw bad_input("--fail-on: unknown verdict '{}'. {}", name,
                        suggest(name, verdict_names(), "The verdicts are"));
      }
      gate.failing.insert(static_cast<ChangeVerdict>(found - kChangeVerdictNames.begin()));
    }
    return gate;
  }

  static void print(const Comparison& comparison, const MetricCatalog& catalog, const Gate& gate,
                    Format format) {
    const std::vector<Difference>& differences = comparison.differences;
    if (is_json(format)) {
      return print_json_list(
          differences.size(), [&](size_t i) { return to_json(fields_of(differences[i], comparison)); },
          format);
    }
    if (is_flat(format)) return print_table(full_comparison_table(comparison), format);
    os::write_out(format == Format::markdown ? comparison_as_markdown(comparison, catalog, gate)
                  : format == Format::junit
                      ? comparison_as_junit(comparison, catalog, gate)
                      : comparison_as_text(comparison, catalog, os::terminal_width(os::Stream::out)));
  }

  void print_messages(const Comparison& comparison, Format format) const {
    // The Markdown output already includes these.
    if (format != Format::markdown) {
      print_message(describe_method(comparison));
      for (const std::string& note : comparison.notes) print_note(note);
      print_warnings(comparison.warnings);
    }
    // Standard output has the alerts too, but it may have gone to a file that nobody reads.
    if (format == Format::table && os::is_terminal(os::Stream::out)) return;
    for (const std::string& alert : comparison.alerts) {
      strict_ ? print_error(alert) : print_warning(alert + " --strict fails on this.");
    }
  }

  std::string old_;
  std::optional<std::string> new_;
  std::optional<std::string> by_;
  std::optional<std::string> baseline_;
  Strings metrics_;
  Strings thresholds_;
  Strings fail_on_;
  bool strict_ = false;
  SourceFlags flags_;
  FormatFlag format_ = FormatFlag::with_junit();
};

}  // namespace

CommandInfo compare_command() {
  return {"compare",
          "Find regressions between two sets of results, and exit 1 on any",
          {"onward compare runs/main runs/branch --metric wall_s:min",
           "onward compare bench.yaml --by revision --baseline main --strict --format markdown",
           "onward compare old.csv new.csv --metric tokens_per_s:max --threshold 10% --fail-on removed"},
          std::make_unique<CompareCommand>()};
}

}  // namespace onward
