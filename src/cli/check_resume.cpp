#include "analysis/fidelity.h"
#include "base/path.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/rehearsal.h"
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
    Rehearsal rehearsal(flags_, folder);
    const int64_t latest = rehearsal.steps() > 0 ? rehearsal.steps() - 1 : kMostSteps;
    const auto asked = at_ ? std::optional<int64_t>(number_flag("--at", *at_, 1, latest)) : std::nullopt;
    remove_runs(folder);

    tell("Running it straight through twice, to learn its own noise.");
    const Rehearsal::Result first = succeeded(rehearsal.straight("straight-1"));
    const int64_t at = asked.value_or((rehearsal.steps() > 0 ? rehearsal.steps() : first.last_step) / 2);
    if (at == 0) {
      throw cannot_go_on(
          "the trial reports no steps, so there is nowhere to stop it. Add 'steps' to the spec.");
    }
    const Rehearsal::Result second = succeeded(rehearsal.straight("straight-2"));
    tell(fmt::format("Running it once more, with a stop at step {} and a resume.", at));
    const Rehearsal::Result resumed = rehearsal.interrupted("resumed", at);

    const Fidelity fidelity =
        judge_fidelity(first.samples, second.samples, resumed.samples,
                       static_cast<double>(resumed.start_step), list_flag(metrics_), first.legend);
    const std::string fault = fault_in(first, resumed);
    if (fault.empty() && (fidelity.compared.empty() || resumed.start_step >= first.last_step)) {
      throw cannot_go_on(
          "the trial reports no metric to compare after step {}, where it resumed. Report a loss with each "
          "step, or choose an earlier --at.",
          resumed.start_step);
    }
    const bool is_faithful = fault.empty() && fidelity.divergences.empty();
    const Strings causes = is_faithful      ? Strings()
                           : !fault.empty() ? Strings{fault}
                                            : likely_causes(fidelity);
    format_.is_json() ? print_json(as_value(resumed, fidelity, causes))
                      : os::write_out(printable_lines(as_text(resumed, fidelity, causes)));
    if (metrics_.empty() && !fidelity.left_out.empty()) {
      tell_note(fmt::format("left out, as telling of speed or memory: {}. --metric names what to compare.",
                            join(fidelity.left_out, ", ")));
    }
    is_faithful ? remove_runs(folder)
                : tell(fmt::format("The three runs are in {}.", os::short_path(folder)));
    return is_faithful ? ExitCode::ok : ExitCode::trials_failed;
  }

 private:
  static void remove_runs(const std::string& folder) {
    for (const char* name : {"straight-1", "straight-2", "resumed"}) remove_run(join_path(folder, name));
    if (os::disk().list(folder).empty()) os::disk().remove(folder);
  }

  static Rehearsal::Result succeeded(Rehearsal::Result result) {
    if (result.status == Status::ok) return result;
    throw cannot_go_on("even with no stop, the trial ended as {}: {}\nLook further: {}",
                       name_of(result.status), result.evidence, result.look_further);
  }

  static std::string fault_in(const Rehearsal::Result& straight, const Rehearsal::Result& resumed) {
    if (resumed.status != Status::ok) {
      return fmt::format("after the resume it ended as {}: {}", name_of(resumed.status), resumed.evidence);
    }
    if (resumed.started_over) return "it does not load its checkpoint, and starts again from step 0";
    return resumed.last_step == straight.last_step ? ""
                                                   : fmt::format("it ends at step {}, and with no stop at {}",
                                                                 resumed.last_step, straight.last_step);
  }

  static Value as_value(const Rehearsal::Result& resumed, const Fidelity& fidelity, const Strings& causes) {
    std::vector<Fields> all;
    for (const Divergence& one : fidelity.divergences) {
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
                       {"compared", Value::list_of_text(fidelity.compared)},
                       {"deterministic", Value::boolean(!fidelity.is_noisy)},
                       {"likely_causes", Value::list_of_text(causes)}});
  }

  static std::string as_text(const Rehearsal::Result& resumed, const Fidelity& fidelity,
                             const Strings& causes) {
    if (causes.empty()) {
      return fmt::format("Faithful: after a resume at step {}, trial {} has {} {}.\n", resumed.start_step,
                         resumed.label,
                         fidelity.is_noisy ? "no difference beyond its own noise in" : "the very same",
                         join(fidelity.compared, ", "));
    }
    std::string text = fmt::format("Not faithful: a resume at step {} changes trial {}.\n",
                                   resumed.start_step, resumed.label);
    for (const Divergence& one : fidelity.divergences) {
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
  IntentFlags flags_;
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
