#include "cli/running/plan_printer.h"

#include "analysis/trial_rows.h"
#include "base/name_index.h"
#include "base/shell_quote.h"
#include "base/unicode.h"
#include "cli/running/edit_messages.h"
#include "os/terminal.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"

namespace onward {
namespace {

// Describes the parameters that vary but that no command shows, as with a script that reads ONWARD_PARAMS.
std::string unseen_params(const LaunchPreview& launch, const Spec& spec) {
  const Scenario& scenario = *spec.find_scenario(launch.trial.scenario);
  const std::string shown =
      join(launch.argv, " ") + " " + join(launch.before, " ") + " " + join(launch.service, " ");
  Fields params = unpack_params(launch.trial.params);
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

Value plan_as_value(const RunPlan& plan, const PlanPreview& preview) {
  const SelectionCounts& found = preview.counts;
  Strings scripts;
  Strings manifests;
  for (const auto& [shape, text] : preview.scripts) {
    (plan.backend->submits_manifests ? manifests : scripts).push_back(text);
  }
  std::vector<Value> trials;
  for (const auto& [trial, why, argv, before, after, service] : preview.launches) {
    Fields fields = fields_of(trial);
    fields.insert(fields.end(), {{"why", Value::text(why)},
                                 {"command", Value::text(shell_join(argv))},
                                 {"argv", Value::list_of_text(argv)},
                                 {"before", text_or_null(shell_join(before))},
                                 {"after", text_or_null(shell_join(after))},
                                 {"service", text_or_null(shell_join(service))}});
    trials.push_back(Value::map(std::move(fields)));
  }
  return Value::map({{"keep", Value::count(found.done.total())},
                     {"add", Value::count(found.to_run)},
                     {"drop", Value::count(plan.edit.removed + plan.edit.outdated)},
                     {"skip", Value::count(found.to_skip)},
                     {"outdated", Value::count(plan.edit.outdated)},
                     {"reasons", Value::list_of_text(plan.edit.reasons)},
                     {"spec_changed", Value::boolean(plan.is_spec_new)},
                     {"run", Value::text(plan.run_folder)},
                     {"directory", Value::text(plan.directory)},
                     {"batch_scripts", Value::list_of_text(scripts)},
                     {"manifests", Value::list_of_text(manifests)},
                     {"trials", Value::list(std::move(trials))}});
}

Table plan_as_table(const PlanPreview& preview) {
  Table table{{{"trial"}, {"why"}, {"scenario"}, {"params"}, {"repeat"}, {"command"}}};
  for (const auto& [trial, why, argv, before, after, service] : preview.launches) {
    table.rows.push_back({Value::text(to_string(trial.id)), Value::text(why), text_or_null(trial.scenario),
                          text_or_null(describe_params(unpack_params(trial.params))),
                          Value::integer(trial.repeat), Value::text(shell_join(argv))});
  }
  return table;
}

// This prints lines and not a table, because a table would shorten the commands.
void print_plan_text(const RunPlan& plan, const PlanPreview& preview) {
  const SelectionCounts& found = preview.counts;
  std::string text = fmt::format(
      "{}: keep {}{}, add {}, drop {}{}\n", os::short_path(plan.run_folder), with_commas(found.done.total()),
      found.done.total() > 0 ? " (" + describe_counts(found.done) + ")" : "", with_commas(found.to_run),
      with_commas(plan.edit.removed + plan.edit.outdated),
      found.to_skip > 0 ? ", skip " + with_commas(found.to_skip) : "");
  for (const std::string& line : describe_edit(plan)) text += line + "\n";
  if (!preview.launches.empty()) text += "\n";
  for (const LaunchPreview& launch : preview.launches) {
    const auto& [trial, why, argv, before, after, service] = launch;
    const std::string unseen = unseen_params(launch, plan.spec);
    text += fmt::format("{}  {:<7} {}{}\n", short_id(trial.id), why, shell_join(argv),
                        unseen.empty() ? "" : "  # " + unseen);
    if (!service.empty()) text += fmt::format("{:>17} {}\n", "service:", shell_join(service));
    if (!before.empty()) text += fmt::format("{:>17} {}\n", "before:", shell_join(before));
    if (!after.empty()) text += fmt::format("{:>17} {}\n", "after:", shell_join(after));
  }
  for (const auto& [shape, script] : preview.scripts) {
    text +=
        fmt::format("\nThe {} for jobs of {}:\n\n{}",
                    plan.backend->submits_manifests ? "manifest" : "batch script", shape.describe(), script);
  }
  os::write_out(printable_lines(text));
}

}  // namespace

void print_plan(const RunPlan& plan, const PlanPreview& preview, Format format) {
  if (is_json(format)) {
    print_json(plan_as_value(plan, preview));
  } else if (format == Format::table) {
    print_plan_text(plan, preview);
  } else {
    print_table(plan_as_table(preview), format);
  }
  const SelectionCounts& found = preview.counts;
  if (const uint64_t unlisted = found.to_run - found.to_draw - preview.launches.size(); unlisted > 0) {
    print_message(fmt::format("... and {} more, which --all lists.", with_commas(unlisted)));
  }
  if (found.to_draw > 0) {
    print_message(fmt::format("... and {} that the search will draw from the results.",
                              count_of(found.to_draw, "trial")));
  }
  print_warnings(preview.warnings);
}

}  // namespace onward
