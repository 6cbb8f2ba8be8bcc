#include "analysis/resume_comparison.h"
#include "base/path.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/running/isolated_run.h"
#include "os/terminal.h"

namespace onward {
namespace {

class CheckResumeCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {{"SPEC", "", "The spec of a script that saves checkpoints", &spec_},
            {"--at", "STEP", "Where to stop and resume (default: half way)", &at_},
            {"--metric", "NAME", "Compare only these (default: all but speed and memory)", &metrics_},
            {"--where", "EXPR", "Check the first trial for which EXPR holds", &flags_.where},
            {"--scenario", "NAME", "Check the first trial of this scenario", &flags_.scenarios},
            {"--set", "KEY=VALUE", "Override a key or a parameter, such as steps=50 for a short check",
             &flags_.overrides},
            format_.option()};
  }

  ExitCode run() override {
    if (format_.get() != Format::table && !format_.is_json()) {
      throw bad_input("check-resume prints a table, json or jsonl.");
    }
    flags_.spec = spec_;
    const std::string folder =
        default_run_folder(folder_of_spec(spec_), stem_of(spec_) + ".check-resume", {});
    IsolatedRun isolated(flags_, folder);
    const int64_t latest = isolated.steps() > 0 ? isolated.steps() - 1 : kMaxSteps;
    const auto asked = at_ ? std::optional<int64_t>(number_flag("--at", *at_, 1, latest)) : std::nullopt;
    remove_runs(folder);

    print_message("Running it straight through twice, to learn its own noise.");
    const IsolatedRun::Result first = succeeded(isolated.straight("straight-1"));
    const int64_t at = asked.value_or((isolated.steps() > 0 ? isolated.steps() : first.last_step) / 2);
    if (at == 0) {
      throw cannot_go_on(
          "the trial reports no steps, so there is nowhere to stop it. Add 'steps' to the spec.");
    }
    const IsolatedRun::Result second = succeeded(isolated.straight("straight-2"));
    print_message(fmt::format("Running it once more, with a stop at step {} and a resume.", at));
    const IsolatedRun::Result resumed = isolated.interrupted("resumed", at);

    const ResumeComparison comparison =
        compare_resumed(first.samples, second.samples, resumed.samples,
                        static_cast<double>(resumed.start_step), list_flag(metrics_), first.catalog);
    const std::string fault = fault_in(first, resumed);
    if (fault.empty() && (comparison.compared.empty() || resumed.start_step >= first.last_step)) {
      throw cannot_go_on(
          "the trial reports no metric to compare after step {}, where it resumed. Report a loss with each "
          "step, or choose an earlier --at.",
          resumed.start_step);
    }
    const bool is_faithful = fault.empty() && comparison.divergences.empty();
    const Strings causes = is_faithful      ? Strings()
                           : !fault.empty() ? Strings{fault}
                                            : likely_causes(comparison);
    format_.is_json() ? print_json(as_value(resumed, comparison, causes))
                      : os::write_out(printable_lines(as_text(resumed, comparison, causes)));
    if (metrics_.empty() && !comparison.left_out.empty()) {
      print_note(fmt::format("left out, as telling of speed or memory: {}. --metric names what to compare.",
                             join(comparison.left_out, ", ")));
    }
    is_faithful ? remove_runs(folder)
                : print_message(fmt::format("The three runs are in {}.", os::short_path(folder)));
    return is_faithful ? ExitCode::ok : ExitCode::trials_failed;
  }

 private:
  static void remove_runs(const std::string& folder) {
    for (const char* name : {"straight-1", "straight-2", "resumed"}) remove_run(join_path(folder, name));
    if (os::disk().list(folder).empty()) os::disk().remove(folder);
  }

  static IsolatedRun::Result succeeded(IsolatedRun::Result result) {
    if (result.status == Status::ok) return result;
    throw cannot_go_on("even with no stop, the trial ended as {}: {}\nLook further: {}",
                       name_of(result.status), result.evidence, result.look_further);
  }

  static std::string fault_in(const IsolatedRun::Result& straight, const IsolatedRun::Result& resumed) {
    if (resumed.status != Status::ok) {
      return fmt::format("after the resume it ended as {}: {}", name_of(resumed.status), resumed.evidence);
    }
    if (resumed.started_over) return "it does not load its checkpoint, and starts again from step 0";
    return resumed.last_step == straight.last_step ? ""
                                                   : fmt::format("it ends at step {}, and with no stop at {}",
                                                                 resumed.last_step, straight.last_step);
  }

  static Value as_value(const IsolatedRun::Result& resumed, const ResumeComparison& comparison,
                        const Strings& causes) {
    std::vector<Fields> all;
    for (const Divergence& one : comparison.divergences) {
      all.push_back({{"step", number_or_null(one.step)},
                     {"metric", Value::text(one.metric)},
                     {"straight", Value::number(one.straight)},
                     {"resumed", Value::number(one.resumed)},
                     {"noise", Value::number(one.noise)}});
    }
    return Value::map({{"faithful", Value::boolean(causes.empty())},
                       {"first_divergence", all.empty() ? Value() : Value::map(all.front())},
                       {"divergences", Value::list_of_maps(all)},
                       {"resumed_at", Value::integer(resumed.start_step)},
                       {"compared", Value::list_of_text(comparison.compared)},
                       {"deterministic", Value::boolean(!comparison.is_noisy)},
                       {"likely_causes", Value::list_of_text(causes)}});
  }

  static std::string as_text(const IsolatedRun::Result& resumed, const ResumeComparison& comparison,
                             const Strings& causes) {
    if (causes.empty()) {
      return fmt::format("Faithful: after a resume at step {}, trial {} has {} {}.\n", resumed.start_step,
                         resumed.label,
                         comparison.is_noisy ? "no difference beyond its own noise in" : "the very same",
                         join(comparison.compared, ", "));
    }
    std::string text = fmt::format("Not faithful: a resume at step {} changes trial {}.\n",
                                   resumed.start_step, resumed.label);
    for (const Divergence& one : comparison.divergences) {
      text +=
          fmt::format("  {} first differs at {}: {} straight, {} resumed; the straight runs {}\n", one.metric,
                      one.step ? fmt::format("step {}", *one.step) : "the end", one.straight, one.resumed,
                      one.noise > 0 ? fmt::format("differ by up to {:.2g}", one.noise) : "agree");
    }
    return text + (causes.size() == 1 ? "The cause:\n  " : "Likely causes, the likeliest first:\n  ") +
           join(causes, "\n  ") + "\n";
  }

  std::string spec_;
  std::optional<std::string> at_;
  Strings metrics_;
  RunFlags flags_;
  FormatFlag format_;
};

}  // namespace

CommandInfo check_resume_command() {
  return {"check-resume",
          "Say whether resuming from a checkpoint changes a script's results",
          {"onward check-resume train.yaml --set steps=60 --at 30"},
          std::make_unique<CheckResumeCommand>()};
}

}  // namespace onward
