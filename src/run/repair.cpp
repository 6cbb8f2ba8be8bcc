#include "run/repair.h"

#include "os/clock.h"
#include "os/processes.h"
#include "run/journal_repairer.h"
#include "store/journal_writer.h"
#include "store/ownership.h"

namespace onward {
namespace {

std::string worker_in_files(const RunLayout& layout, TrialId trial, uint32_t attempt) {
  const std::string prefix = fmt::format("{}.{}.", to_string(trial), attempt);
  for (const std::string& name : os::disk().list(layout.shard_dir(trial))) {
    if (!name.starts_with(prefix)) continue;
    const std::string_view worker = split(name, '.')[2];
    if (!is_worker_of_another_run(os::disk(), layout, worker)) return std::string(worker);
  }
  return "";
}

// A checkpoint that is no longer on disk was deleted on purpose, and the record of that is among the lost
// ones.
void discard_deleted_checkpoints(const RunLayout& layout, JournalRepairer& repairer) {
  for (const Trial& trial : repairer.recorder().state().trials()) {
    for (const CheckpointPtr& save : std::vector(trial.checkpoints)) {
      if (!os::disk().inspect(layout.path_of(*save))) repairer.take(Discarded{trial.def.id, save->path});
    }
  }
}

}  // namespace

Strings repair_journal(const RunLayout& layout, const SalvagedJournal& salvaged,
                       const JournalRepairer::SpareSpec& spare_spec) {
  if (const std::optional<ProcessId>& owner = salvaged.owner; owner && is_owner_alive(layout, *owner)) {
    throw cannot_go_on("{} still owns the run. Let it end, or send it SIGTERM, and then repair.",
                       owner->pid == 0 ? "a process" : fmt::format("pid {} on {}", owner->pid, owner->host));
  }
  JournalRepairer repairer(
      [&](TrialId trial, uint32_t attempt) { return worker_in_files(layout, trial, attempt); }, spare_spec);
  for (const Event& event : salvaged.events) repairer.take(event);
  repairer.finish();
  discard_deleted_checkpoints(layout, repairer);
  repairer.take(RunEnded{os::time_of_day(), static_cast<int>(ExitCode::work_left)});
  const std::string kept = replace_journal(os::disk(), layout, salvaged.last_epoch,
                                           repairer.recorder().unwritten(), os::this_process());
  Strings messages;
  const auto finished = std::ranges::count_if(repairer.recorder().state().trials(), &Trial::is_done);
  messages.push_back(fmt::format(
      "Saved {}, with the results of {}. 'onward run' runs any others again. The original is in {}.",
      count_of(salvaged.events.size() - repairer.dropped(), "record"), count_of(finished, "trial"),
      os::short_path(kept)));
  if (repairer.dropped() > 0) {
    messages.push_back(fmt::format("Left out {} that depended on what is gone.",
                                   count_of(repairer.dropped(), "whole record")));
  }
  if (repairer.cut_off() > 0) {
    messages.push_back(
        fmt::format("warning: {} may still be running, on workers of which there is no record. Let them end "
                    "before 'onward run'.",
                    count_of(repairer.cut_off(), "trial")));
  }
  return messages;
}

}  // namespace onward
