#include "report/terminal/trial_text.h"

#include "base/unicode.h"
#include "os/file_system.h"
#include "os/terminal.h"
#include "report/table.h"

namespace onward {
namespace {

std::string labelled(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("{:<18} {}\n", label, text);
}

std::string describe_row(const Row& row, const MetricCatalog& catalog) {
  std::string text;
  for (const std::string& name : Row::field_names()) {
    if (name == "repeat") text += labelled("params", printable(describe_params(row.params)));
    text += labelled(name, display_text({name}, row.field(name)));
  }
  if (!row.in_spec) text += labelled("in_spec", "false: an edit took it out of the spec");
  if (!row.metrics.empty()) text += "\n";
  for (const Field& metric : row.metrics) {
    text += labelled(printable(metric.name),
                     display_text({metric.name, true, catalog.unit_of(metric.name)}, metric.value));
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
    parts.push_back(format_size(*bytes));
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
  text += labelled("  cluster job", text_of("job")) + labelled("  image", text_of("image"));
  if (!text_of("end_step").empty()) {
    text += labelled("  steps", text_of("start_step") + " to " + text_of("end_step"));
  }
  if (const Value& from = *find_field(attempt, "resumed_from"); from.is(Value::Kind::text)) {
    text += labelled("  resumed from", printable(os::short_path(from.spelling())));
  }
  if (text_of("world_size") != "1") text += labelled("  world size", text_of("world_size"));
  if (const double lost = find_field(attempt, "lost_s")->as_number(); lost > 0) {
    text += labelled("  time lost", format_measured(lost));
  }
  for (const Field& warning : find_field(attempt, "warnings")->children()) {
    text += labelled("  warning", printable(warning.value.spelling()));
  }
  text +=
      labelled("  resources", printable(describe_resources(find_field(attempt, "resources")->children())));
  text += labelled("  evidence", text_of("evidence")) + labelled("  note", text_of("note"));
  for (const Field& file : find_field(attempt, "files")->children()) {
    if (file.value.is(Value::Kind::text)) {
      text += labelled("  " + file.name, printable(os::short_path(file.value.spelling())));
    }
  }
  return text;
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

// Returns a table with a line for each attempt, as an overview of the full entries below it.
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

}  // namespace

std::string details_as_text(const Row& row, const TrialDetails& details, const MetricCatalog& catalog) {
  const auto& [history, checkpoints, schedule, command] = details;
  std::string text = describe_row(row, catalog);
  if (!checkpoints.empty()) text += "\n";
  for (const Fields& saved : checkpoints) {
    text += labelled("checkpoint " + saved[0].value.spelling(),
                     printable(os::short_path(saved[1].value.spelling())));
  }
  if (history.size() > 1) text += describe_restarts(history);
  if (schedule.size() > 1) text += describe_schedule(schedule);
  constexpr size_t kMaxInFull = 5;
  for (const Fields& attempt : std::span(history).last(std::min(history.size(), kMaxInFull))) {
    text += describe_attempt(attempt);
  }
  if (!history.empty() && find_field(history.back(), "restore_code")->is(Value::Kind::text)) {
    text +=
        std::string(find_field(history.back(), "restore_code")->spelling().starts_with("git")
                        ? "\nTo get the code of its last attempt, without any files that git did not track:\n"
                        : "\nTo get the code of its last attempt:\n") +
        printable(find_field(history.back(), "restore_code")->spelling()) + "\n";
  } else if (!history.empty() && find_field(history.back(), "git_dirty")->is_true()) {
    text +=
        "\nIts code had uncommitted changes that were not saved. With 'snapshot: true' they would have "
        "been.\n";
  }
  if (!command.empty()) text += "\nTo repeat it by hand:\n" + printable(command) + "\n";
  return text;
}

}  // namespace onward
