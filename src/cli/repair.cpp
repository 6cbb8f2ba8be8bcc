#include "cli/repair.h"

#include "cli/intent.h"
#include "cli/locate.h"
#include "coordinator/ownership.h"
#include "core/mending.h"
#include "os/clock.h"
#include "os/processes.h"

namespace onward {
namespace {

std::string worker_in_files(const RunLayout& layout, TrialId trial, uint32_t attempt) {
  const std::string prefix = fmt::format("{}.{}.", to_string(trial), attempt);
  for (const std::string& name : os::disk().list(layout.shard_dir(trial))) {
    if (name.starts_with(prefix)) return std::string(split(name, '.')[2]);
  }
  return "";
}

// They went on purpose, and the records that said so are among the lost.
void discard_deleted_checkpoints(const RunLayout& layout, Mender& mender) {
  for (const Trial& trial : mender.ledger().state().trials()) {
    for (const SavePtr& save : std::vector(trial.checkpoints)) {
      if (!os::disk().inspect(layout.path_of(*save))) mender.take(Discarded{trial.def.id, save->path});
    }
  }
}

SpecSource source_for(const RunLayout& layout, const std::string& spec) {
  const Shard shard = shard_in_name(layout.root()).value_or(Shard());
  const IntentFlags flags{
      .spec = spec, .dir = layout.root(), .shard = fmt::format("{}/{}", shard.index, shard.count)};
  Intent intent(flags, Intent::Notes::told_already);
  intent.spec.set_hardware(intent.inventory.machine.accelerator_model);
  return intent.spec.source;
}

}  // namespace

Strings repair_journal(const RunLayout& layout, const Remnants& remnants,
                       const std::optional<std::string>& spec) {
  if (const std::optional<ProcessId>& owner = remnants.owner; owner && shows_life(layout, *owner)) {
    throw cannot_go_on("{} still owns the run. Let it end, or send it SIGTERM, and then repair.",
                       owner->pid == 0 ? "a process" : fmt::format("pid {} on {}", owner->pid, owner->host));
  }
  Mender mender([&](TrialId trial, uint32_t attempt) { return worker_in_files(layout, trial, attempt); },
                [&] { return spec ? std::optional(source_for(layout, *spec)) : std::nullopt; });
  for (const Event& event : remnants.events) mender.take(event);
  mender.finish();
  discard_deleted_checkpoints(layout, mender);
  mender.take(RunEnded{os::time_of_day(), static_cast<int>(ExitCode::work_left)});
  const std::string kept = replace_journal(os::disk(), layout, remnants.last_life,
                                           mender.ledger().unwritten(), os::this_process());
  Strings news;
  const auto finished = std::ranges::count_if(mender.ledger().state().trials(), &Trial::is_done);
  news.push_back(fmt::format(
      "Saved {}, with the results of {}. 'onward run' runs any others again. The original is in {}.",
      count_of(remnants.events.size() - mender.dropped(), "record"), count_of(finished, "trial"),
      os::short_path(kept)));
  if (mender.dropped() > 0) {
    news.push_back(fmt::format("Left out {} that depended on what is gone.",
                               count_of(mender.dropped(), "whole record")));
  }
  if (mender.cut_off() > 0) {
    news.push_back(
        fmt::format("warning: {} may still be running, on workers of which there is no record. Let them end "
                    "before 'onward run'.",
                    count_of(mender.cut_off(), "trial")));
  }
  return news;
}

}  // namespace onward
