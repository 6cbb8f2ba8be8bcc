#include "run/verify.h"

#include <algorithm>

#include "run/repair.h"
#include "store/checkpoint_files.h"
#include "store/reboot.h"

namespace onward {
namespace {

void check_raw_file_lengths(const RunFolder& run, const Trial& trial, const Attempt& attempt,
                            std::vector<Damage>& damage_found) {
  // Only a worker that saw the command end knows the lengths.
  if (!attempt.result.wall) return;
  const AttemptFiles files = run.files_of(attempt);
  for (const auto& [path, written] : {std::pair(files.stdout_file(), attempt.result.stdout_bytes),
                                      std::pair(files.stderr_file(), attempt.result.stderr_bytes),
                                      std::pair(files.metrics_file(), attempt.result.metrics_bytes)}) {
    const uint64_t found = run.files().size(path).value_or(0);
    if (found == written ||
        (found > written && path == files.metrics_file() && run.may_hooks_have_added_metrics(attempt))) {
      continue;
    }
    const std::string problem =
        found < written ? fmt::format("it has {} of its {}", with_commas(found), count_of(written, "byte"))
                        : fmt::format("it grew from {} to {} after its attempt ended", with_commas(written),
                                      count_of(found, "byte"));
    damage_found.push_back(
        {"raw_file", path,
         fmt::format("{}. To run the trial again: --redo \"trial = '{}'\"", problem, to_string(trial.def.id)),
         trial.def.id});
  }
}

void check_trial_files(const RunFolder& run, std::vector<Damage>& damage_found) {
  for (const Trial& trial : run.state().trials()) {
    for (const Attempt& attempt : std::span(trial.attempts).subspan(trial.superseded)) {
      check_raw_file_lengths(run, trial, attempt, damage_found);
    }
    // A running trial's checkpoints are being saved and deleted, so they are not checked.
    for (const CheckpointPtr& save : trial.is_assigned() ? std::vector<CheckpointPtr>() : trial.checkpoints) {
      if (const std::string damage = damage_to(run.files(), run.layout(), *save); !damage.empty()) {
        damage_found.push_back({"checkpoint", run.layout().path_of(*save),
                                damage + ". A resume falls back to the one before", trial.def.id});
      }
    }
  }
}

void note_torn_tail(const RunLayout& layout, const JournalEnd& end, Strings& messages) {
  const uint64_t size = os::disk().size(layout.segment(end.epoch)).value_or(0);
  if (size <= end.length ||
      (end.owner && liveness_of_owner(os::disk(), layout, *end.owner) != Liveness::dead)) {
    return;
  }
  messages.push_back(
      fmt::format("The last {} of {} are torn, as by a power cut, and are ignored. Trials that ended there "
                  "run again.",
                  count_of(size - end.length, "byte"), os::short_path(layout.segment(end.epoch))));
}

void add_journal_damage(const RunLayout& layout, const SalvagedJournal& salvaged, const Error& error,
                        std::vector<Damage>& damage) {
  for (const JournalGap& gap : salvaged.gaps) {
    damage.push_back({"journal", gap.segment,
                      gap.from == gap.to
                          ? fmt::format("records are missing at byte {}", gap.from)
                          : fmt::format("bytes {} to {} are unreadable or missing", gap.from, gap.to),
                      std::nullopt, gap});
  }
  if (salvaged.gaps.empty()) damage.push_back({"journal", layout.journal_dir(), error.what()});
}

void verify_run(const RunLayout& layout, bool repair, const FindSpareSpec& spare_spec, Verification& result) {
  std::optional<RunFolder> run;
  try {
    const uint32_t heartbeat_epoch = last_epoch_in_heartbeat(os::disk(), layout);
    check_last_segment(run.emplace(os::disk(), layout.root(), RunFolder::Cache::ignore), heartbeat_epoch);
    const JournalEnd& end = run->journal_end();
    if (end.epoch > 0 && end.length == 0) throw cannot_go_on("its last segment is empty");
    note_torn_tail(layout, end, result.messages);
  } catch (const Error& error) {
    // This throws too if the cause is a newer format or a failing disk, which no repair would help.
    const SalvagedJournal salvaged = salvage_journal(os::disk(), layout);
    add_journal_damage(layout, salvaged, error, result.damage);
    if (!repair) {
      result.has_unrepaired_journal = true;
      result.messages.push_back(
          fmt::format("To save the rest: onward verify {} --repair", layout.as_argument()));
      return;
    }
    std::ranges::move(repair_journal(layout, salvaged, [&] { return spare_spec(layout); }),
                      std::back_inserter(result.messages));
    run.emplace(os::disk(), layout.root(), RunFolder::Cache::ignore);
  }
  const size_t earlier = result.damage.size();
  check_trial_files(*run, result.damage);
  const size_t damaged = result.damage.size() - earlier;
  result.messages.push_back(fmt::format(
      "{}: the journal is sound, with {}; {}.", run->name(), count_of(run->journal_end().sequence, "record"),
      damaged == 0 ? "so are the checkpoints, and the raw files have their recorded lengths"
                   : "but " + count_of(damaged, "file") + " cannot be repaired"));
}

}  // namespace

Fields Damage::to_fields() const {
  return {{"kind", Value::text(kind)},
          {"path", Value::text(path)},
          {"trial", trial ? Value::text(to_string(*trial)) : Value()},
          {"from_byte", gap ? Value::count(gap->from) : Value()},
          {"to_byte", gap ? Value::count(gap->to) : Value()},
          {"problem", Value::text(problem)}};
}

ExitCode Verification::exit_code() const {
  if (has_unrepaired_journal) return ExitCode::cannot_go_on;
  const bool is_all_repaired =
      std::ranges::all_of(damage, [](const Damage& one) { return one.kind == "journal"; });
  return is_all_repaired ? ExitCode::ok : ExitCode::trials_failed;
}

Verification verify_runs(const Strings& run_folders, bool repair, const FindSpareSpec& spare_spec) {
  Verification result;
  for (const std::string& folder : run_folders) verify_run(RunLayout(folder), repair, spare_spec, result);
  return result;
}

}  // namespace onward
