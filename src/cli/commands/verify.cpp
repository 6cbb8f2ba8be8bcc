#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/processes.h"
#include "os/terminal.h"
#include "run/repair.h"
#include "store/checkpoint_files.h"
#include "store/salvage.h"
#include "cli/running/run_flags.h"

namespace onward {
namespace {

struct Finding {
  std::string kind;
  std::string path;
  std::string problem;
  std::optional<TrialId> trial;
  std::optional<JournalGap> gap;
};

void check_lengths(const RunFolder& run, const Trial& trial, const Attempt& attempt,
                   std::vector<Finding>& findings) {
  // Only a worker that saw the command end knows the lengths.
  if (!attempt.result.wall) return;
  const AttemptFiles files = run.files_of(attempt);
  for (const auto& [path, written] : {std::pair(files.stdout_file(), attempt.result.stdout_bytes),
                                      std::pair(files.stderr_file(), attempt.result.stderr_bytes),
                                      std::pair(files.metrics_file(), attempt.result.metrics_bytes)}) {
    const uint64_t found = run.files().size(path).value_or(0);
    if (found == written ||
        (found > written && path == files.metrics_file() && run.may_hooks_have_added_metrics(attempt)))
      continue;
    const std::string problem =
        found < written ? fmt::format("it has {} of its {}", with_commas(found), count_of(written, "byte"))
                        : fmt::format("it grew from {} to {} after its attempt ended", with_commas(written),
                                      count_of(found, "byte"));
    findings.push_back(
        {"raw_file", path,
         fmt::format("{}. To run the trial again: --redo \"trial = '{}'\"", problem, to_string(trial.def.id)),
         trial.def.id});
  }
}

void check_files(const RunFolder& run, std::vector<Finding>& findings) {
  for (const Trial& trial : run.state().trials()) {
    for (const Attempt& attempt : std::span(trial.attempts).subspan(trial.superseded)) {
      check_lengths(run, trial, attempt, findings);
    }
    // A running trial's come and go.
    for (const CheckpointPtr& save : trial.is_assigned() ? std::vector<CheckpointPtr>() : trial.checkpoints) {
      if (const std::string damage = damage_to(run.files(), run.layout(), *save); !damage.empty()) {
        findings.push_back({"checkpoint", run.layout().path_of(*save),
                            damage + ". A resume falls back to the one before", trial.def.id});
      }
    }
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
      const uint32_t heard = last_epoch_in_heartbeat(os::disk(), layout);
      check_last_segment(run.emplace(os::disk(), layout.root()), heard);
      const JournalEnd& end = run->journal_end();
      if (end.epoch > 0 && end.length == 0) throw cannot_go_on("its last segment is empty");
      note_torn_tail(layout, end);
    } catch (const Error& error) {
      // This throws in its turn if the trouble is a newer format, or the disk.
      const SalvagedJournal salvaged = salvage_journal(os::disk(), layout);
      for (const JournalGap& gap : salvaged.gaps) {
        findings_.push_back({"journal", gap.segment,
                             gap.from == gap.to
                                 ? fmt::format("records are missing at byte {}", gap.from)
                                 : fmt::format("bytes {} to {} are unreadable or missing", gap.from, gap.to),
                             std::nullopt, gap});
      }
      if (salvaged.gaps.empty()) findings_.push_back({"journal", layout.journal_dir(), error.what()});
      if (!repair_) {
        is_damaged_ = true;
        return news_.push_back(
            fmt::format("To save the rest: onward verify {} --repair", layout.as_argument()));
      }
      const auto spec = spec_ || os::disk().is_folder(run_) ? spec_ : std::optional(run_);
      const auto spare_spec = [&] { return spec ? std::optional(spec_source_for(layout, *spec)) : std::nullopt; };
      std::ranges::move(repair_journal(layout, salvaged, spare_spec), std::back_inserter(news_));
      run.emplace(os::disk(), layout.root());
    }
    const size_t earlier = findings_.size();
    check_files(*run, findings_);
    news_.push_back(
        fmt::format("{}: the journal is sound, with {}; {}.", run->name(),
                    count_of(run->journal_end().sequence, "record"),
                    findings_.size() == earlier
                        ? "so are the checkpoints, and the raw files have their recorded lengths"
                        : "but " + count_of(findings_.size() - earlier, "file") + " cannot be mended"));
  }

  void note_torn_tail(const RunLayout& layout, const JournalEnd& end) {
    const uint64_t size = os::disk().size(layout.segment(end.epoch)).value_or(0);
    if (size <= end.length || (end.owner && os::liveness_of(*end.owner) != Liveness::dead)) return;
    news_.push_back(
        fmt::format("The last {} of {} are torn, as by a power cut, and count for nothing. Trials that ended "
                    "there run again.",
                    count_of(size - end.length, "byte"), os::short_path(layout.segment(end.epoch))));
  }

  void print(Format format) const {
    std::vector<Fields> rows;
    for (const auto& [kind, path, problem, trial, gap] : findings_) {
      if (format == Format::table) {
        os::write_out(printable(fmt::format("{}: {}.", os::short_path(path), problem)) + "\n");
      }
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
    for (const std::string& line : news_) print_message(line);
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
