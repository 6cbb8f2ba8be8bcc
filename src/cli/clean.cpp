#include "analysis/objective.h"
#include "base/path.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "coordinator/steer.h"
#include "os/clock.h"
#include "report/labels.h"
#include "report/results_table.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

// What lies in the checkpoint folders of a trial's ended attempts, but for what a trial can still resume
// from.
void add_unneeded(const RunFolder& run, const Trial& trial, Strings& paths) {
  for (const Attempt& attempt : trial.attempts) {
    if (attempt.status == Status::running || attempt.status == Status::pending) continue;
    // A script that ends well may leave its final model there, unannounced.
    if (attempt.status == Status::ok) continue;
    const std::string folder = run.files_of(attempt).checkpoint_dir();
    if (!run.files().inspect(folder)) continue;
    const std::string relative = folder.substr(run.layout().root().size() + 1);
    if (!run.state().needs_path(relative)) {
      paths.push_back(relative);
      continue;
    }
    for (const std::string& name : run.files().list(folder)) {
      const std::string path = join_path(relative, name);
      if (!run.state().needs_path(path)) paths.push_back(path);
    }
  }
}

class CleanCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"--dry-run", "", "Only say what would be freed", &dry_run_},
            {"-y,--yes", "", "Do not ask", &yes_}};
  }

  ExitCode run() override {
    for (const std::string& folder : locate_runs(run_)) clean(folder);
    return ExitCode::ok;
  }

 private:
  std::optional<TrialId> find_best(const std::string& folder) const {
    RunView view(folder, present_spec(run_));
    const auto aim = view.spec() ? aim_of(*view.spec()) : std::nullopt;
    const Dataset data = aim ? Dataset::read({{folder, true, present_spec(run_)}}, {}) : Dataset();
    const Row* best = aim ? best_row(data.rows, *aim) : nullptr;
    if (best) {
      tell(fmt::format("Keeping the checkpoints of {}, the best by {}.", short_id(best->trial), aim->metric));
    }
    if (!best) {
      tell_note(
          "no trial is the best, so no finished trial keeps its checkpoints. An 'objective', or a metric "
          "with a 'goal', names one.");
    }
    return best ? std::optional(best->trial) : std::nullopt;
  }

  void clean(const std::string& folder) const {
    RunFolder run(os::disk(), folder);
    wait_until_free(run, tell_of_silence);
    run.collect(probe_locally, os::now());
    const auto best = find_best(folder);
    Strings paths;
    for (const Trial& trial : run.state().trials()) {
      while (is_finished(trial.status) && trial.def.id != best && !trial.checkpoints.empty()) {
        paths.push_back(trial.checkpoints.back()->path);
        run.ledger().record(Discarded{trial.def.id, trial.checkpoints.back()->path});
      }
    }
    std::erase_if(paths, [&](const std::string& path) { return run.state().needs_path(path); });
    for (const Trial& trial : run.state().trials()) {
      if (trial.def.id != best) add_unneeded(run, trial, paths);
    }
    uint64_t bytes = 0;
    const std::set<std::string> distinct(paths.begin(), paths.end());
    for (const std::string& path : distinct) {
      bytes += distinct.contains(parent_of(path)) ? 0 : bytes_under(run.files(), run.layout(), path);
    }
    const std::string amount = fmt::format("{} in {}", format_size(bytes), run.name());
    if (dry_run_) return tell(fmt::format("Would free {}.", amount));
    if (bytes > 0 && !yes_) {
      confirm(
          fmt::format("Delete {}? Those trials could then only start again from step 0.", printable(amount)));
    }
    stand_in(run, [&](Life& life) {
      life.coordinator().commit_now();
      for (const std::string& path : paths) delete_checkpoint(run.files(), run.layout(), path);
    });
    tell(fmt::format("Freed {}. A retry of those trials would start from step 0.", amount));
  }

  std::string run_;
  bool dry_run_ = false;
  bool yes_ = false;
};

}  // namespace

CommandInfo clean_command() {
  return {"clean",
          "Free the checkpoints of finished trials, but for the best's",
          {"onward clean train.yaml --dry-run"},
          std::make_unique<CleanCommand>()};
}

}  // namespace onward
