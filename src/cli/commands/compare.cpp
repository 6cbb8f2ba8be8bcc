#include "cli/metric_flags.h"
#include "cli/output.h"
#include "cli/source_flags.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/comparison_table.h"

namespace onward {
namespace {

class CompareCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"OLD", "", "A run folder, its spec, or a results file", &old_},
            {"NEW", "", "The same, to judge against OLD", &new_},
            {"--metric", "NAME:min|max",
             "What to compare, and which way is better (default: those with a goal, or the time)", &metrics_},
            flags_.key_option("What pairs rows (default: all that varies)"),
            {"--threshold", "SHARE", "The least change that counts (default: 5%)", &threshold_},
            {"--strict", "", "Also fail on what is inconclusive", &strict_},
            flags_.discard_option(),
            flags_.derive_option(),
            flags_.where_option(),
            flags_.require_option(),
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const double threshold = parse_threshold(threshold_.value_or("5%"));
    const ReadOptions options = flags_.read_options(list_flag(metrics_));
    const Dataset before = flags_.load_some({old_}, options);
    const Dataset after = flags_.load_some({new_}, options);
    for (const std::string& name : flags_.key()) check_key_name("--key", name, {&before, &after});

    const Comparison comparison = compare(
        before, after, objectives_to_compare(list_flag(metrics_), before, after), flags_.key(), threshold);
    const bool passes = comparison.passes(strict_);
    print(comparison, after.catalog, passes, format);
    // The Markdown output already includes these.
    if (format != Format::markdown) {
      print_message(describe_method(comparison));
      print_warnings(comparison.warnings);
    }
    return passes ? ExitCode::ok : ExitCode::trials_failed;
  }

 private:
  static void print(const Comparison& comparison, const MetricCatalog& catalog, bool passes, Format format) {
    const std::vector<Difference>& differences = comparison.differences;
    if (is_json(format)) {
      return print_json_list(
          differences.size(), [&](size_t i) { return to_json(fields_of(differences[i])); }, format);
    }
    if (is_flat(format)) return print_table(full_comparison_table(comparison), format);
    os::write_out(format == Format::markdown
                      ? comparison_as_markdown(comparison, catalog, passes)
                      : comparison_as_text(comparison, catalog, os::terminal_width(os::Stream::out)));
  }

  std::string old_;
  std::string new_;
  Strings metrics_;
  std::optional<std::string> threshold_;
  bool strict_ = false;
  SourceFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo compare_command() {
  return {"compare",
          "Find regressions between two sets of results, and exit 1 on any",
          {"onward compare runs/main runs/branch --metric wall_s:min",
           "onward compare old.csv new.csv --metric tokens_per_s:max --threshold 10% --format markdown"},
          std::make_unique<CompareCommand>()};
}

}  // namespace onward
