#include <cmath>

#include "analysis/run_view.h"
#include "base/unicode.h"
#include "cli/job_list.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "core/lineage.h"
#include "core/pool.h"
#include "core/selection.h"
#include "os/clock.h"
#include "os/terminal.h"
#include "report/results_table.h"

namespace onward {
namespace {

Duration elapsed(const Trial& trial) {
  return std::max(Duration(), os::time_of_day() - trial.attempts.back().facts.started_at);
}

const std::string& host_of(const State& state, const Trial& trial) {
  return state.workers()[trial.attempts.back().worker].added.host();
}

struct WaitingTrial {
  TrialDef trial;
  std::string waits_for;
};

// The first pending trials, in the spec's order. The coordinator gives reasons only for those that are next.
class WaitList {
 public:
  explicit WaitList(const RunView& view) : is_active_(view.live_owner() != nullptr) {
    for (const Notice& notice :
         MessageReader<Notice>(view.run().files(), view.run().layout().waiting()).read_new()) {
      reasons_[std::get<Waiting>(notice).trial] = std::get<Waiting>(notice).waits_for;
    }
  }

  void consider(TrialRef ref) {
    constexpr size_t kMostListed = 1000;
    if (!is_active_ || (ref.status() != Status::pending && ref.status() != Status::paused)) return;
    const auto reason = reasons_.find(ref.id());
    if (reason == reasons_.end() && trials_.size() >= kMostListed) return;
    trials_.push_back({define_trial(*ref.planned),
                       reason == reasons_.end() ? describe_wait(Wait::turn, {}) : reason->second});
  }

  const std::vector<WaitingTrial>& trials() const { return trials_; }

 private:
  bool is_active_;
  std::map<TrialId, std::string> reasons_;
  std::vector<WaitingTrial> trials_;
};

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

Value as_value(const RunView& view, const StatusCounts& counts, const WaitList& waits,
               const Goodput& goodput) {
  Fields by_status;
  counts.for_each_present([&](Status status, uint64_t count) {
    by_status.push_back({std::string(name_of(status)), Value::count(count)});
  });
  std::vector<Value> running;
  for (const Trial* trial : view.state().running()) {
    Fields fields = fields_of(trial->def);
    fields.insert(fields.end(), {{"attempt", Value::count(trial->attempts.size())},
                                 {"host", Value::text(host_of(view.state(), *trial))},
                                 {"gpus", Value::list_of_text(names_of(trial->attempts.back().grant().gpus))},
                                 {"elapsed_s", Value::number(to_seconds(elapsed(*trial)))}});
    running.push_back(Value::map(std::move(fields)));
  }
  std::vector<Value> waiting;
  for (const auto& [trial, waits_for] : waits.trials()) {
    Fields fields = fields_of(trial);
    fields.push_back({"waits_for", Value::text(waits_for)});
    waiting.push_back(Value::map(std::move(fields)));
  }
  std::vector<Value> starts;
  for (const Start& start : view.state().starts()) starts.push_back(start_as_value(start.record));
  const ProcessId* owner = view.live_owner();
  return Value::map(
      {{"active", Value::boolean(owner != nullptr)},
       {"counts", Value::map(std::move(by_status))},
       {"total", Value::count(counts.total())},
       {"goodput", number_or_null(goodput.share())},
       {"trial_time_s", Value::number(to_seconds(goodput.total))},
       {"restarting_s", Value::number(to_seconds(goodput.restarting))},
       {"restarts", Value::count(goodput.restarts)},
       {"run", Value::text(view.run().layout().root())},
       {"owner", owner ? Value::map({{"host", Value::text(owner->host)}, {"pid", Value::integer(owner->pid)}})
                       : Value()},
       {"running", Value::list(std::move(running))},
       {"jobs", JobList(view.run()).as_value()},
       {"waiting", Value::list(std::move(waiting))},
       {"starts", Value::list(std::move(starts))}});
}

std::string standing_of(const RunView& view, const StatusCounts& counts) {
  if (const ProcessId* owner = view.live_owner()) {
    return fmt::format("active, as pid {} on {}", owner->pid, owner->host);
  }
  if (!view.state().running().empty()) {
    return "its coordinator is gone, but trials are still running; 'onward run' adopts them";
  }
  if (counts.count_if(is_finished) == counts.total() && counts.total() > 0) return "finished";
  return fmt::format("{}, with work left; 'onward run' resumes it",
                     view.run().journal_end().owner ? "cut short" : "stopped");
}

std::string as_text(const RunView& view, const StatusCounts& counts, const WaitList& waits,
                    const Goodput& goodput) {
  std::string text =
      fmt::format("{}: {}\n", os::short_path(view.run().layout().root()), standing_of(view, counts));
  text += fmt::format("{} of {} finished: {}\n", with_commas(counts.count_if(is_finished)),
                      count_of(counts.total(), "trial"), describe_counts(counts));
  if (const auto share = goodput.share()) {
    text += fmt::format("Goodput {:.0f}%: the work of {} was kept, of {} of trial time, with {}\n",
                        std::floor(100 * *share), format_measured(to_seconds(goodput.kept)),
                        format_measured(to_seconds(goodput.total)), count_of(goodput.restarts, "restart"));
  }
  if (!view.state().starts().empty()) {
    const RunStarted& start = view.state().starts().back().record;
    text += fmt::format("Last started {} on {}", format_timestamp(start.at), start.machine.host);
    if (start.git_commit) text += ", at commit " + start.describe_commit();
    text += "\n";
  }
  for (const std::string& line : JobList(view.run()).as_lines()) text += "  " + line + "\n";
  for (const Trial* trial : view.state().running()) {
    const Strings gpus = names_of(trial->attempts.back().grant().gpus);
    text += fmt::format("  running for {} on {}{}: {}\n", format_span(elapsed(*trial)),
                        host_of(view.state(), *trial), gpus.empty() ? "" : ", GPU " + join(gpus, ","),
                        trial_label(trial->def));
  }
  // Long runs of trials wait for the same thing, so each reason shows only its first few.
  constexpr size_t kMostForAReason = 5;
  std::map<std::string, size_t> shown;
  uint64_t left_out = waits.trials().empty() ? 0 : counts[Status::pending] + counts[Status::paused];
  for (const auto& [trial, waits_for] : waits.trials()) {
    if (++shown[waits_for] > kMostForAReason) continue;
    text += fmt::format("  waiting for {}: {}\n", waits_for, trial_label(trial));
    --left_out;
  }
  if (left_out > 0) {
    text += fmt::format("  and {} more waiting; --format json has their reasons\n", with_commas(left_out));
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
    WaitList waits(view);
    Goodput goodput;
    const Timestamp now = os::time_of_day();
    view.for_each(false, [&](TrialRef trial) {
      ++counts[trial.status()];
      waits.consider(trial);
      if (trial.trial) goodput.add(view.state(), *trial.trial, now);
    });
    counts[Status::pending] += view.undrawn();
    if (format_.is_json()) {
      print_json(as_value(view, counts, waits, goodput));
    } else if (format == Format::table) {
      os::write_out(as_text(view, counts, waits, goodput));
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
