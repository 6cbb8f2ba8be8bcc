#include "analysis/run_view.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/clock.h"
#include "os/terminal.h"
#include "report/results_table.h"

namespace onward {
namespace {

Duration elapsed(const Trial& trial) {
  return std::max(Duration(), os::time_of_day() - trial.attempts.back().facts.started_at);
}

const std::string& host_of(const State& state, const Trial& trial) {
  return state.workers()[trial.attempts.back().worker].added.process.host;
}

Value start_as_value(const RunStarted& start) {
  const Machine& machine = start.machine;
  return Value::map({{"at", Value::text(format_timestamp(start.at))},
                     {"version", Value::text(start.version)},
                     {"directory", Value::text(start.directory)},
                     {"git_commit", text_or_null(start.git_commit.value_or(""))},
                     {"git_dirty", start.git_dirty ? Value::boolean(*start.git_dirty) : Value()},
                     {"host", Value::text(machine.host)},
                     {"kernel", Value::text(machine.kernel)},
                     {"cpu_model", Value::text(machine.cpu_model)},
                     {"cpus", Value::count(machine.cpus)},
                     {"memory_bytes", Value::count(machine.memory_bytes)},
                     {"accelerator_model", Value::text(machine.accelerator_model)}});
}

Value as_value(const RunView& view, const StatusCounts& counts) {
  Fields by_status;
  counts.for_each_present([&](Status status, uint64_t count) {
    by_status.push_back({std::string(name_of(status)), Value::count(count)});
  });
  std::vector<Value> running;
  for (const Trial* trial : view.state().running()) {
    running.push_back(Value::map({{"trial", Value::text(to_string(trial->def.id))},
                                  {"scenario", text_or_null(trial->def.scenario)},
                                  {"params", Value::map(unpack_params(trial->def.params))},
                                  {"repeat", Value::integer(trial->def.repeat)},
                                  {"attempt", Value::count(trial->attempts.size())},
                                  {"host", Value::text(host_of(view.state(), *trial))},
                                  {"elapsed_s", Value::number(to_seconds(elapsed(*trial)))}}));
  }
  std::vector<Value> starts;
  for (const Start& start : view.state().starts()) starts.push_back(start_as_value(start.record));
  const ProcessId* owner = view.live_owner();
  return Value::map(
      {{"active", Value::boolean(owner != nullptr)},
       {"counts", Value::map(std::move(by_status))},
       {"total", Value::count(counts.total())},
       {"run", Value::text(view.run().layout().root())},
       {"owner", owner ? Value::map({{"host", Value::text(owner->host)}, {"pid", Value::integer(owner->pid)}})
                       : Value()},
       {"running", Value::list(std::move(running))},
       {"starts", Value::list(std::move(starts))}});
}

std::string standing_of(const RunView& view, const StatusCounts& counts) {
  if (const ProcessId* owner = view.live_owner())
    return fmt::format("active, as pid {} on {}", owner->pid, owner->host);
  if (!view.state().running().empty())
    return "its coordinator is gone, but trials are still running; 'onward run' adopts them";
  if (counts[Status::pending] == 0 && counts.total() > 0) return "finished";
  return fmt::format("{}, with work left; 'onward run' resumes it",
                     view.run().journal_end().owner ? "killed" : "stopped");
}

std::string as_text(const RunView& view, const StatusCounts& counts) {
  std::string text =
      fmt::format("{}: {}\n", os::short_path(view.run().layout().root()), standing_of(view, counts));
  text += fmt::format("{} of {} finished: {}\n", with_commas(counts.count_if(is_finished)),
                      count_of(counts.total(), "trial"), describe_counts(counts));
  if (!view.state().starts().empty()) {
    const RunStarted& start = view.state().starts().back().record;
    text += fmt::format("Last started {} on {}", format_timestamp(start.at), start.machine.host);
    if (start.git_commit)
      text += fmt::format(", at commit {}{}", start.git_commit->substr(0, 10),
                          start.git_dirty == true ? " with changes" : "");
    text += "\n";
  }
  for (const Trial* trial : view.state().running()) {
    const TrialDef& def = trial->def;
    text += fmt::format("  running for {} on {}: {}\n", format_span(elapsed(*trial)),
                        host_of(view.state(), *trial),
                        trial_label(def.id, def.scenario, unpack_params(def.params), def.repeat));
  }
  return printable_lines(text);
}

class StatusCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {run_argument(run_), format_.option()}; }

  ExitCode run() override {
    const Format format = format_.get();
    const RunView view(locate_run(run_), true);
    StatusCounts counts;
    view.for_each(false, [&](TrialRef trial) { ++counts[trial.status()]; });
    if (format_.is_json()) {
      print_json(as_value(view, counts));
    } else if (format == Format::table) {
      os::write_out(as_text(view, counts));
    } else {
      Table table{{{"status"}, {"trials"}}};
      counts.for_each_present([&](Status status, uint64_t count) {
        table.rows.push_back({Value::text(name_of(status)), Value::count(count)});
      });
      print_table(table, format);
    }
    return ExitCode::ok;
  }

 private:
  std::string run_;
  FormatFlag format_;
};

}  // namespace

CommandInfo status_command() {
  return {"status",
          "Say how far a run has come, and what is running",
          {"onward status bench.yaml", "onward status runs/bench --format json"},
          std::make_unique<StatusCommand>()};
}

}  // namespace onward
