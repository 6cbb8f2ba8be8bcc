#include "base/path.h"
#include "base/unicode.h"
#include "cli/intent.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "core/mending.h"
#include "os/clock.h"
#include "os/processes.h"
#include "os/terminal.h"
#include "report/results_table.h"
#include "store/checkpoint_files.h"
#include "store/salvage.h"

namespace onward {
namespace {

struct Finding {
  std::string kind;
  std::string path;
  std::string problem;
  std::optional<TrialId> trial;
  std::optional<Gap> gap;
};

void check_files(const RunFolder& run, std::vector<Finding>& findings) {
  for (const Trial& trial : run.state().trials()) {
    for (const Attempt& attempt : std::span(trial.attempts).subspan(trial.superseded)) {
      const AttemptFiles files = run.files_of(attempt);
      for (const auto& [path, written] : {std::pair(files.stdout_file(), attempt.facts.stdout_bytes),
                                          std::pair(files.stderr_file(), attempt.facts.stderr_bytes),
                                          std::pair(files.metrics_file(), attempt.facts.metrics_bytes)}) {
        const uint64_t found = written == 0 ? 0 : run.files().size(path).value_or(0);
        if (found >= written) continue;
        findings.push_back(
            {"raw_file", path,
             fmt::format("it has {} of its {}. To run the trial again: --redo \"trial = '{}'\"",
                         with_commas(found), count_of(written, "byte"), to_string(trial.def.id)),
             trial.def.id});
      }
    }
    // A running trial's come and go.
    for (const SavePtr& save : trial.is_assigned() ? std::vector<SavePtr>() : trial.checkpoints) {
      if (const std::string damage = damage_to(run.files(), run.layout(), *save); !damage.empty()) {
        findings.push_back({"checkpoint", run.layout().path_of(*save),
                            damage + ". A resume falls back to the one before", trial.def.id});
      }
    }
  }
}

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

void check_unowned(const RunLayout& layout, const ProcessId& owner) {
  Liveness liveness = os::liveness_of(owner);
  if (liveness == Liveness::unknown) {
    const auto before = os::disk().read_all(layout.heartbeat());
    os::sleep_for(std::chrono::seconds(3));
    if (os::disk().read_all(layout.heartbeat()) != before) liveness = Liveness::alive;
  }
  if (liveness == Liveness::alive) {
    throw cannot_go_on("{} still owns the run. Let it end, or send it SIGTERM, and then repair.",
                       owner.pid == 0 ? "a process" : fmt::format("pid {} on {}", owner.pid, owner.host));
  }
}

class VerifyCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--repair", "", "Save what is whole of a damaged journal, and keep the original", &repair_},
            {"--spec", "SPEC", "For --repair, if the journal has lost its record of the spec", &spec_},
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    for (const std::string& folder : locate_runs(run_)) verify(RunLayout(folder));
    print(format);
    if (is_damaged_) return ExitCode::cannot_go_on;
    return std::ranges::all_of(findings_, [](const Finding& finding) { return finding.kind == "journal"; })
               ? ExitCode::ok
               : ExitCode::trials_failed;
  }

 private:
  void verify(const RunLayout& layout) {
    std::optional<RunFolder> run;
    try {
      const uint32_t heard = last_life_heard(os::disk(), layout);
      const JournalEnd& end = run.emplace(os::disk(), layout.root()).journal_end();
      if (heard > end.life || (end.life > 0 && end.length == 0))
        throw cannot_go_on("its last segment is gone");
      note_torn_tail(layout, end);
    } catch (const Error& error) {
      // This throws in its turn if the trouble is a newer format, or the disk.
      const Remnants remnants = read_remnants(os::disk(), layout);
      for (const Gap& gap : remnants.gaps) {
        findings_.push_back({"journal", gap.segment,
                             gap.from == gap.to
                                 ? fmt::format("records are missing at byte {}", gap.from)
                                 : fmt::format("bytes {} to {} are unreadable or missing", gap.from, gap.to),
                             std::nullopt, gap});
      }
      if (remnants.gaps.empty()) findings_.push_back({"journal", layout.journal_dir(), error.what()});
      if (!repair_) {
        is_damaged_ = true;
        return news_.push_back(fmt::format("To save the rest: onward verify {} --repair",
                                           shell_quote(os::short_path(layout.root()))));
      }
      repair(layout, remnants);
      run.emplace(os::disk(), layout.root());
    }
    const size_t earlier = findings_.size();
    check_files(*run, findings_);
    news_.push_back(
        fmt::format("{}: the journal is sound, with {}; {}.", run->name(),
                    count_of(run->journal_end().sequence, "record"),
                    findings_.size() == earlier
                        ? "so are the checkpoints, and the raw files have their full lengths"
                        : "but " + count_of(findings_.size() - earlier, "file") + " cannot be mended"));
  }

  void note_torn_tail(const RunLayout& layout, const JournalEnd& end) {
    const uint64_t size = os::disk().size(layout.segment(end.life)).value_or(0);
    if (size <= end.length || (end.owner && os::liveness_of(*end.owner) != Liveness::dead)) return;
    news_.push_back(
        fmt::format("The last {} of {} are torn, as by a power cut, and count for nothing. Trials that ended "
                    "there run again.",
                    count_of(size - end.length, "byte"), os::short_path(layout.segment(end.life))));
  }

  std::optional<SpecSource> spare_spec(const RunLayout& layout) const {
    if (!spec_ && !present_spec(run_)) return std::nullopt;
    const IntentFlags flags{.spec = spec_.value_or(run_), .dir = layout.root()};
    Intent intent(flags, Intent::Notes::told_already);
    intent.spec.set_hardware(intent.inventory.machine.accelerator_model);
    return intent.spec.source;
  }

  void repair(const RunLayout& layout, const Remnants& remnants) {
    if (remnants.owner) check_unowned(layout, *remnants.owner);
    Mender mender([&](TrialId trial, uint32_t attempt) { return worker_in_files(layout, trial, attempt); },
                  spare_spec(layout));
    for (const Event& event : remnants.events) mender.take(event);
    mender.finish();
    discard_deleted_checkpoints(layout, mender);
    mender.take(RunEnded{os::time_of_day(), static_cast<int>(ExitCode::work_left)});
    const std::string kept = replace_journal(os::disk(), layout, remnants.last_life,
                                             mender.ledger().unwritten(), os::this_process());
    const auto finished = std::ranges::count_if(mender.ledger().state().trials(), &Trial::is_done);
    news_.push_back(fmt::format(
        "Saved {}, with the results of {}. 'onward run' runs any others again. The original is in {}.",
        count_of(remnants.events.size() - mender.dropped(), "record"), count_of(finished, "trial"),
        os::short_path(kept)));
    if (mender.dropped() > 0) {
      news_.push_back(fmt::format("Left out {} that depended on what is gone.",
                                  count_of(mender.dropped(), "whole record")));
    }
    if (mender.cut_off() > 0) {
      news_.push_back(
          fmt::format("warning: {} may still be running, on workers of which there is no record. Let them "
                      "end before 'onward run'.",
                      count_of(mender.cut_off(), "trial")));
    }
  }

  void print(Format format) const {
    std::vector<Fields> rows;
    for (const auto& [kind, path, problem, trial, gap] : findings_) {
      if (format == Format::table)
        os::write_out(printable(fmt::format("{}: {}.", os::short_path(path), problem)) + "\n");
      rows.push_back({{"kind", Value::text(kind)},
                      {"path", Value::text(path)},
                      {"trial", trial ? Value::text(to_string(*trial)) : Value()},
                      {"from_byte", gap ? Value::count(gap->from) : Value()},
                      {"to_byte", gap ? Value::count(gap->to) : Value()},
                      {"problem", Value::text(problem)}});
    }
    if (is_json(format)) {
      print_json_list(
          rows.size(), [&](size_t i) { return to_json(rows[i]); }, format);
    } else if (format != Format::table && !rows.empty()) {
      print_table(table_of(rows), format);
    }
    for (const std::string& line : news_) tell(line);
  }

  std::string run_;
  bool repair_ = false;
  std::optional<std::string> spec_;
  FormatFlag format_;
  std::vector<Finding> findings_;
  Strings news_;
  bool is_damaged_ = false;
};

}  // namespace

CommandInfo verify_command() {
  return {"verify",
          "Check a run's journal, raw files and checkpoints",
          {"onward verify runs/bench", "onward verify bench.yaml --repair"},
          std::make_unique<VerifyCommand>()};
}

}  // namespace onward
