#include "cli/run_status.h"

#include <cmath>

#include "analysis/best_checkpoints.h"
#include "analysis/live_progress.h"
#include "base/unicode.h"
#include "os/clock.h"
#include "report/labels.h"
#include "report/terminal/results_table.h"
#include "run/backend_registry.h"
#include "scheduler/selection.h"
#include "scheduler/wait_reason.h"

namespace onward {
namespace {

Duration elapsed(const Trial& trial) { return trial.attempts.back().duration_at(os::time_of_day()); }

const std::string& host_of(const State& state, const Trial& trial) {
  return state.worker_of(trial.attempts.back()).host();
}

// Returns a text such as " (step 110/180, loss 0.4)", or an empty one if the attempt has reported nothing.
std::string describe_progress(const RunView& view, const Attempt& attempt) {
  if (!view.spec()) return "";
  const LiveProgress live = live_progress_of(view.run(), attempt, *view.spec());
  Strings parts{live.describe_step(attempt), live.describe_metric(*view.spec())};
  std::erase(parts, "");
  return parts.empty() ? "" : " (" + join(parts, ", ") + ")";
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

}  // namespace

RunStatus::RunStatus(const RunView& opened) : view(opened) {
  std::map<TrialId, std::string> reasons;
  for (const Notice& notice :
       MessageReader<Notice>(view.run().files(), view.run().layout().waiting()).read_new()) {
    reasons[std::get<Waiting>(notice).trial] = std::get<Waiting>(notice).waits_for;
  }
  const Timestamp now = os::time_of_day();
  std::multimap<Timestamp, TrialId> by_end;
  view.peek_each([&](TrialRef ref) {
    ++counts[ref.status()];
    note_wait(ref, reasons);
    if (ref.trial && !is_finished(ref.status()) && ref.status() != Status::running &&
        latest_on_disk(view.run(), *ref.trial)) {
      ++resumable_;
    }
    if (ref.trial) goodput_.add(view.state(), *ref.trial, now);
    if (const Attempt* attempt = is_bad_ending(ref.status()) ? ref.trial->latest() : nullptr) {
      by_end.emplace(attempt->result.started_at + attempt->result.duration(), ref.id());
    }
  });
  counts[Status::pending] += view.undrawn();
  for (const auto& [end, trial] : by_end) bad_endings.push_back(trial);
}

void RunStatus::note_wait(TrialRef ref, const std::map<TrialId, std::string>& reasons) {
  constexpr size_t kMaxListed = 1000;
  if (!view.live_owner() || (ref.status() != Status::pending && ref.status() != Status::paused)) return;
  const auto reason = reasons.find(ref.id());
  if (reason == reasons.end() && waits_.size() >= kMaxListed) return;
  waits_.push_back({define_trial(*ref.planned),
                    reason == reasons.end() ? describe_wait(WaitReason::turn, {}) : reason->second});
}

Value RunStatus::as_value() const {
  std::vector<Value> running;
  for (const Trial* trial : view.state().running()) {
    Fields fields = fields_of(trial->def);
    fields.insert(fields.end(),
                  {{"attempt", Value::count(trial->attempts.size())},
                   {"host", Value::text(host_of(view.state(), *trial))},
                   {"gpus", Value::list_of_text(names_of(trial->attempts.back().allocation().gpus))},
                   {"elapsed_s", Value::number(to_seconds(elapsed(*trial)))}});
    running.push_back(Value::map(std::move(fields)));
  }
  std::vector<Value> waiting;
  for (const auto& [trial, waits_for] : waits_) {
    Fields fields = fields_of(trial);
    fields.push_back({"waits_for", Value::text(waits_for)});
    waiting.push_back(Value::map(std::move(fields)));
  }
  std::vector<Value> starts;
  for (const Start& start : view.state().starts()) starts.push_back(start_as_value(start.record));
  const ProcessId* owner = view.live_owner();
  return Value::map(
      {{"active", Value::boolean(owner != nullptr)},
       {"counts", counts_as_value(counts)},
       {"total", Value::count(counts.total())},
       {"resumable", Value::count(resumable_)},
       {"goodput", number_or_null(goodput_.share())},
       {"trial_time_s", Value::number(to_seconds(goodput_.total))},
       {"restarting_s", Value::number(to_seconds(goodput_.restarting))},
       {"restarts", Value::count(goodput_.restarts)},
       {"run", Value::text(view.run().layout().root())},
       {"owner", owner ? Value::map({{"host", Value::text(owner->host)}, {"pid", Value::integer(owner->pid)}})
                       : Value()},
       {"running", Value::list(std::move(running))},
       {"jobs", Value::list_of_maps(list_jobs(view.run()).jobs)},
       {"waiting", Value::list(std::move(waiting))},
       {"starts", Value::list(std::move(starts))}});
}

std::string RunStatus::describe_state() const {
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

std::string RunStatus::as_text() const {
  std::string text = fmt::format("{}: {}\n", view.run().name(), describe_state());
  text += fmt::format("{} of {} finished: {}\n", with_commas(counts.count_if(is_finished)),
                      count_of(counts.total(), "trial"), describe_counts(counts));
  if (resumable_ > 0) {
    text += fmt::format("{} will go on from a checkpoint\n", count_of(resumable_, "waiting trial"));
  }
  if (const auto share = goodput_.share()) {
    text += fmt::format("Goodput {:g}%: the work of {} was kept, of {} of trial time, with {}\n",
                        std::floor(1000 * *share) / 10, format_measured(goodput_.kept),
                        format_measured(goodput_.total), count_of(goodput_.restarts, "restart"));
  }
  if (!view.state().starts().empty()) {
    const RunStarted& start = view.state().starts().back().record;
    text += fmt::format("Last started {} on {}", format_timestamp(start.at), start.machine.host);
    if (start.git_commit) text += ", at commit " + start.describe_commit();
    text += "\n";
  }
  for (const std::string& line : list_jobs(view.run()).lines) text += "  " + line + "\n";
  for (const Trial* trial : view.state().running()) {
    const Strings gpus = names_of(trial->attempts.back().allocation().gpus);
    text += fmt::format("  running for {} on {}{}: {}{}\n", format_span(elapsed(*trial)),
                        host_of(view.state(), *trial), gpus.empty() ? "" : ", GPU " + join(gpus, ","),
                        trial_label(trial->def), describe_progress(view, trial->attempts.back()));
  }
  // Long runs of trials wait for the same thing, so each reason shows only its first few.
  constexpr size_t kMaxForAReason = 5;
  std::map<std::string, size_t> shown;
  uint64_t left_out = waits_.empty() ? 0 : counts[Status::pending] + counts[Status::paused];
  for (const auto& [trial, waits_for] : waits_) {
    if (++shown[waits_for] > kMaxForAReason) continue;
    text += fmt::format("  waiting for {}: {}\n", waits_for, trial_label(trial));
    --left_out;
  }
  if (left_out > 0) {
    text += fmt::format("  and {} more waiting; --format json has their reasons\n", with_commas(left_out));
  }
  return printable_lines(text);
}

Value counts_as_value(const StatusCounts& counts) {
  Fields by_status;
  counts.for_each_present([&](Status status, uint64_t count) {
    by_status.push_back({std::string(name_of(status)), Value::count(count)});
  });
  return Value::map(std::move(by_status));
}

}  // namespace onward
