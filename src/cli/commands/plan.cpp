#include "analysis/trial_rows.h"
#include "base/name_index.h"
#include "base/shell_quote.h"
#include "base/unicode.h"
#include "cli/output.h"
#include "cli/running/edit_messages.h"
#include "cli/running/run_flags.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"

namespace onward {
namespace {

struct Addition {
  TrialDef trial;
  std::string why;
  Strings argv;
  Strings before;
  Strings after;
};

std::string why_it_runs(const Trial* trial) {
  if (!trial || trial->attempts.empty()) return "new";
  if (trial->status == Status::running) return "running";
  if (trial->launches() == 0) return "new";
  if (!trial->latest()) return "redo";
  if (trial->extended_to > 0) return "extend";
  return is_finished(trial->latest()->status) ? "retry" : "resume";
}

// What only a launch decides stays a placeholder.
Addition addition_of(const PlannedTrial& planned, const RunFolder& run) {
  const Trial* trial = run.state().find(planned.id);
  TrialDef def = define_trial(planned);
  if (trial && !trial->tuning().params.empty()) def.params = trial->tuning().params;
  const Fields params = unpack_params(def.params);
  const CommittedCheckpoint* save =
      trial && !trial->checkpoints.empty() ? trial->checkpoints.back().get() : nullptr;
  const CommandBuilder builder(planned.cell->scenario->launch_spec);
  const LaunchContext context{planned.id,
                              1,
                              planned.repeat,
                              params,
                              0,
                              "",
                              "{{params_file}}",
                              "{{output_dir}}",
                              "{{checkpoint_dir}}",
                              "",
                              save ? run.layout().path_of(*save) : "",
                              save ? save->step : 0,
                              planned.cell->scenario->steps,
                              planned.cell->scenario->steps};
  const Template::Lookup known = builder.lookup(context);
  const auto argv_of = [&](const Command& command) {
    try {
      return command.argv([&](const std::string& name) {
        return name == "port" && !find_field(context.params, name) ? Value::text("{{port}}") : known(name);
      });
    } catch (const Error&) {
      return command.argv(known);  // the port stands where only a number can
    }
  };
  const LaunchSpec& launch_spec = builder.launch_spec();
  return {def, why_it_runs(trial), argv_of(builder.command()),
          launch_spec.before.empty() ? Strings() : argv_of(builder.before()),
          launch_spec.after.empty() ? Strings() : argv_of(builder.after())};
}

// Those that differ between trials, and that no command shows, as for a script that reads ONWARD_PARAMS.
std::string unseen_params(const Addition& addition, const Spec& spec) {
  const Scenario& scenario = *spec.find_scenario(addition.trial.scenario);
  const std::string shown = join(addition.argv, " ") + " " + join(addition.before, " ");
  Fields params = unpack_params(addition.trial.params);
  const FieldIndex constants(scenario.grid.constants);
  size_t last_found = 0;  // {{args}} shows them in order, so the search starts here
  const auto is_shown = [&](const Field& item) {
    const size_t at = shown.find(item.value.spelling(), last_found);
    if (at != std::string::npos) last_found = at;
    return at != std::string::npos || contains(shown, item.value.spelling());
  };
  std::erase_if(params, [&](const Field& param) {
    return constants.find(param.name) || is_shown(param) ||
           (param.value.is(Value::Kind::list) && std::ranges::all_of(param.value.children(), is_shown));
  });
  return describe_params(params);
}

// Neither is part of identity, so nothing else keeps such results apart.
void warn_of_mixed_origins(const RunPlan& plan, const State& state) {
  uint64_t with_other_resources = 0;
  Strings commits;
  if (state.trials().empty()) return;
  plan.selection.for_each([&](const PlannedTrial& planned) {
    const Trial* trial = state.find(planned.id);
    const Attempt* attempt = trial && trial->is_done() ? trial->latest() : nullptr;
    const GitState& git = attempt ? state.git_of(*attempt) : state.git_states().back();
    if (git.git_commit) add_unique(commits, git.describe_commit());
    if (attempt &&
        attempt->allocation().needs != planned.cell->scenario->resources.needs_of(planned.cell->params)) {
      ++with_other_resources;
    }
  });
  if (with_other_resources > 0) {
    print_warning(
        fmt::format("{} ran with other resources than the spec has now. --redo or --retry runs them again.",
                    count_of(with_other_resources, "finished trial")));
  }
  if (commits.size() > 1) {
    print_warning(fmt::format("the results would come from different commits: {}.", join(commits, ", ")));
  }
}

class PlanCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options = run_flags_.options();
    options.insert(
        options.end(),
        {{"--all", "", fmt::format("List every trial to run, not only the first {}", with_commas(kMaxListed)),
          &all_},
         format_.option()});
    return options;
  }
  Strings* trailing_words() override { return &run_flags_.command; }

  ExitCode run() override {
    const Format format = format_.get();
    RunPlan plan(read_run_inputs(run_flags_));
    RunFolder run(os::disk(), plan.run_folder);
    apply_plan(plan, run);
    std::vector<Addition> additions;
    const SelectionCounts found =
        count_selection(plan.selection, run.state(), [&](const PlannedTrial& planned) {
          add_script(*plan.backend, *planned.cell);
          if (all_ || additions.size() < kMaxListed) additions.push_back(addition_of(planned, run));
        });
    if (format_.is_json()) {
      print_json(as_value(plan, found, additions));
    } else if (format == Format::table) {
      print_text(plan, found, additions);
    } else {
      print_table(as_table(additions), format);
    }
    if (const uint64_t unlisted = found.to_run - found.to_draw - additions.size(); unlisted > 0) {
      print_message(fmt::format("... and {} more, which --all lists.", with_commas(unlisted)));
    }
    if (found.to_draw > 0) {
      print_message(fmt::format("... and {} that the search will draw from the results.",
                                count_of(found.to_draw, "trial")));
    }
    warn_of_mixed_origins(plan, run.state());
    return ExitCode::ok;
  }

 private:
  static constexpr size_t kMaxListed = 1000;

  void add_script(const BackendConfig& backend, const Cell& cell) {
    const Shape shape = Shape::of(cell.scenario->resources.needs_of(cell.params));
    if (scripts_.contains(shape)) return;
    if (std::string script = backend.submission_for(shape); !script.empty())
      scripts_[shape] = std::move(script);
  }

  Value as_value(const RunPlan& plan, const SelectionCounts& found,
                 const std::vector<Addition>& additions) const {
    Strings scripts;
    for (const auto& [shape, script] : scripts_) scripts.push_back(script);
    std::vector<Value> trials;
    for (const auto& [trial, why, argv, before, after] : additions) {
      Fields fields = fields_of(trial);
      fields.insert(fields.end(), {{"why", Value::text(why)},
                                   {"command", Value::text(shell_join(argv))},
                                   {"argv", Value::list_of_text(argv)},
                                   {"before", text_or_null(shell_join(before))},
                                   {"after", text_or_null(shell_join(after))}});
      trials.push_back(Value::map(std::move(fields)));
    }
    return Value::map({{"keep", Value::count(found.done.total())},
                       {"add", Value::count(found.to_run)},
                       {"drop", Value::count(plan.edit.removed + plan.edit.outdated)},
                       {"skip", Value::count(found.to_skip)},
                       {"outdated", Value::count(plan.edit.outdated)},
                       {"reasons", Value::list_of_text(plan.edit.reasons)},
                       {"run", Value::text(plan.run_folder)},
                       {"directory", Value::text(plan.directory)},
                       {"batch_scripts", Value::list_of_text(scripts)},
                       {"trials", Value::list(std::move(trials))}});
  }

  static Table as_table(const std::vector<Addition>& additions) {
    Table table{{{"trial"}, {"why"}, {"scenario"}, {"params"}, {"repeat"}, {"command"}}};
    for (const auto& [trial, why, argv, before, after] : additions) {
      table.rows.push_back({Value::text(to_string(trial.id)), Value::text(why), text_or_null(trial.scenario),
                            text_or_null(describe_params(unpack_params(trial.params))),
                            Value::integer(trial.repeat), Value::text(shell_join(argv))});
    }
    return table;
  }

  // Not a table, which would shorten the commands.
  void print_text(const RunPlan& plan, const SelectionCounts& found,
                  const std::vector<Addition>& additions) const {
    std::string text =
        fmt::format("{}: keep {}{}, add {}, drop {}{}\n", os::short_path(plan.run_folder),
                    with_commas(found.done.total()),
                    found.done.total() > 0 ? " (" + describe_counts(found.done) + ")" : "",
                    with_commas(found.to_run), with_commas(plan.edit.removed + plan.edit.outdated),
                    found.to_skip > 0 ? ", skip " + with_commas(found.to_skip) : "");
    for (const std::string& line : describe_edit(plan)) text += line + "\n";
    if (!additions.empty()) text += "\n";
    for (const Addition& addition : additions) {
      const auto& [trial, why, argv, before, after] = addition;
      const std::string unseen = unseen_params(addition, plan.spec);
      text += fmt::format("{}  {:<7} {}{}\n", short_id(trial.id), why, shell_join(argv),
                          unseen.empty() ? "" : "  # " + unseen);
      if (!before.empty()) text += fmt::format("{:>17} {}\n", "before:", shell_join(before));
      if (!after.empty()) text += fmt::format("{:>17} {}\n", "after:", shell_join(after));
    }
    for (const auto& [shape, script] : scripts_) {
      text += fmt::format("\nThe batch script for jobs of {}:\n\n{}", shape.describe(), script);
    }
    os::write_out(printable_lines(text));
  }

  RunFlags run_flags_;
  bool all_ = false;
  FormatFlag format_;
  std::map<Shape, std::string> scripts_;
};

}  // namespace

CommandInfo plan_command() {
  return {"plan",
          "Say what 'run' would keep, add and drop, and change nothing",
          {"onward plan bench.yaml", "onward plan bench.yaml --retry failed --format json"},
          std::make_unique<PlanCommand>()};
}

}  // namespace onward
