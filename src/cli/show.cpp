#include "analysis/by_hand.h"
#include "analysis/run_view.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "core/lineage.h"
#include "os/terminal.h"

namespace onward {
namespace {

std::string line(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("{:<18} {}\n", label, text);
}

std::string describe_row(const Row& row, const Legend& legend) {
  std::string text;
  for (const std::string& name : Row::field_names()) {
    if (name == "repeat") text += line("params", printable(describe_params(row.params)));
    text += line(name, display_text({name}, row.field(name)));
  }
  if (!row.in_spec) text += line("in_spec", "false: an edit took it out of the spec");
  if (!row.metrics.empty()) text += "\n";
  for (const Field& metric : row.metrics) {
    text += line(printable(metric.name),
                 display_text({metric.name, true, legend.unit_of(metric.name)}, metric.value));
  }
  return text;
}

std::string describe_resources(const Fields& resources) {
  Strings parts;
  for (const Field& gpu : find_field(resources, "gpus")->children()) {
    parts.push_back("GPU " + find_field(gpu.value.children(), "name")->spelling());
  }
  if (const Value& cpus = *find_field(resources, "cpus"); !cpus.children().empty()) {
    parts.push_back("CPUs " + cpus.spelling());
  }
  if (const auto bytes = find_field(resources, "memory_bytes")->as_integer()) {
    parts.push_back(format_bytes(static_cast<double>(*bytes)));
  }
  if (const Value& alone = *find_field(resources, "alone"); alone.is(Value::Kind::text)) {
    parts.push_back("alone " + replace_all(alone.spelling(), "_", " the "));
  }
  return join(parts, ", ");
}

std::string describe_attempt(const Fields& attempt) {
  const auto text_of = [&](std::string_view name) { return display_text({}, *find_field(attempt, name)); };
  const Value* wall = find_field(find_field(attempt, "metrics")->children(), "wall_s");
  std::string text =
      fmt::format("\nAttempt {}: {}{}, started {} on {}{}\n", text_of("attempt"), text_of("status"),
                  wall ? " after " + format_measured(wall->as_number()) : "", text_of("started_at"),
                  text_of("host"), find_field(attempt, "superseded")->is_true() ? " (superseded)" : "");
  text += line("  Slurm job", text_of("job"));
  if (!text_of("end_step").empty()) {
    text += line("  steps", text_of("start_step") + " to " + text_of("end_step"));
  }
  if (const Value& from = *find_field(attempt, "resumed_from"); from.is(Value::Kind::text)) {
    text += line("  resumed from", printable(os::short_path(from.spelling())));
  }
  if (text_of("world_size") != "1") text += line("  world size", text_of("world_size"));
  if (const double lost = find_field(attempt, "lost_s")->as_number(); lost > 0) {
    text += line("  time lost", format_measured(lost));
  }
  for (const Field& doubt : find_field(attempt, "warnings")->children()) {
    text += line("  warning", printable(doubt.value.spelling()));
  }
  text += line("  resources", printable(describe_resources(find_field(attempt, "resources")->children())));
  text += line("  evidence", text_of("evidence")) + line("  note", text_of("note"));
  for (const Field& file : find_field(attempt, "files")->children()) {
    if (file.value.is(Value::Kind::text)) {
      text += line("  " + file.name, printable(os::short_path(file.value.spelling())));
    }
  }
  return text;
}

std::vector<Fields> checkpoints_of(const RunFolder& run, const Trial* trial) {
  std::vector<Fields> found;
  if (!trial) return found;
  for (const SavePtr& save : trial->checkpoints) {
    found.push_back(
        {{"step", Value::integer(save->step)}, {"path", Value::text(run.layout().path_of(*save))}});
  }
  return found;
}

std::vector<Fields> stages_of(const State& state, const Trial* trial) {
  std::vector<Fields> stages;
  if (!trial) return stages;
  for (const Stage& stage : schedule_of(state, *trial)) {
    stages.push_back({{"from_step", Value::integer(stage.from_step)},
                      {"trial", Value::text(to_string(stage.trial->def.id))},
                      {"params", Value::map(unpack_params(stage.params))}});
  }
  return stages;
}

std::string describe_schedule(const std::vector<Fields>& stages) {
  std::vector<Fields> lines;
  for (const Fields& stage : stages) {
    Fields& entry = lines.emplace_back(Fields{
        {"from step", stage[0].value}, {"trained by", Value::text(stage[1].value.spelling().substr(0, 8))}});
    for (const Field& param : stage[2].value.children()) entry.push_back(param);
  }
  return "\nLineage and schedule:\n" + as_text(table_of(lines), os::terminal_width(os::Stream::out));
}

// One line for each attempt, to see at a glance what the blocks below it tell in full.
std::string describe_restarts(const std::vector<Fields>& history) {
  const bool has_jobs = std::ranges::any_of(
      history, [](const Fields& attempt) { return find_field(attempt, "job")->is(Value::Kind::text); });
  std::vector<Fields> lines;
  for (const Fields& attempt : history) {
    Fields& entry = lines.emplace_back();
    for (const char* name :
         {"attempt", "status", "start_step", "end_step", "world_size", "lost_s", "host", "job", "evidence"}) {
      if (name != std::string_view("job") || has_jobs) entry.push_back({name, *find_field(attempt, name)});
    }
  }
  Table table = table_of(lines);
  for (Column& column : table.columns) column = {column.name, column.name == "lost_s", "s"};
  return "\n" + as_text(table, os::terminal_width(os::Stream::out));
}

class ShowCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_), trial_argument(&trial_), format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    const RunView view(locate_run(run_, trial_), present_spec(run_));
    Warnings warnings;
    const Row row = view.find(trial_, warnings);
    const Trial* trial = view.state().find(row.trial);
    const std::vector<Fields> history =
        trial ? history_of(view.run(), *trial, view.keys_for(row.scenario)) : std::vector<Fields>();
    const std::vector<Fields> checkpoints = checkpoints_of(view.run(), trial);
    const std::vector<Fields> schedule = stages_of(view.state(), trial);
    const std::string command = command_by_hand(view.run(), row);

    if (format_.is_json()) {
      Fields fields = row.to_fields();
      fields.push_back({"history", Value::list_of_maps(history)});
      fields.push_back({"checkpoints", Value::list_of_maps(checkpoints)});
      fields.push_back({"schedule", Value::list_of_maps(schedule)});
      fields.push_back({"command", text_or_null(command)});
      print_json(Value::map(std::move(fields)));
    } else if (format == Format::table) {
      std::string text = describe_row(row, view.legend());
      if (!checkpoints.empty()) text += "\n";
      for (const Fields& saved : checkpoints) {
        text += line("checkpoint " + saved[0].value.spelling(),
                     printable(os::short_path(saved[1].value.spelling())));
      }
      if (history.size() > 1) text += describe_restarts(history);
      if (schedule.size() > 1) text += describe_schedule(schedule);
      constexpr size_t kMostInFull = 5;
      for (const Fields& attempt : std::span(history).last(std::min(history.size(), kMostInFull))) {
        text += describe_attempt(attempt);
      }
      if (!command.empty()) text += "\nTo repeat it by hand:\n" + printable(command) + "\n";
      os::write_out(text);
    } else {
      print_rows({row}, format, view.legend());
    }
    tell_warnings(warnings.lines());
    return ExitCode::ok;
  }

 private:
  std::string run_;
  std::string trial_;
  FormatFlag format_;
};

}  // namespace

CommandInfo show_command() {
  return {"show",
          "Print a trial, its attempts, and a command that repeats it",
          {"onward show bench.yaml 9f2c41d0"},
          std::make_unique<ShowCommand>()};
}

}  // namespace onward
