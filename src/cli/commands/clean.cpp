#include <cerrno>

#include "analysis/unneeded_checkpoints.h"
#include "base/path.h"
#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "os/clock.h"
#include "report/labels.h"
#include "run/run_control.h"
#include "store/checkpoint_files.h"

namespace onward {
namespace {

bool has_room_for(const RunFolder& run, uint64_t bytes) {
  const std::string probe = join_path(run.layout().root(), ".room");
  bool has_room = true;
  try {
    run.files().overwrite(probe, std::string(bytes, '?'));
    run.files().sync(probe);
  } catch (const Error& error) {
    if (error.error_number() != ENOSPC && error.error_number() != EDQUOT) throw;
    has_room = false;
  }
  run.files().remove(probe);
  return has_room;
}

// Files go only once the journal says so. But a full disk cannot take those records, so there some go first.
void make_room_for_journal(RunFolder& run, const Strings& paths) {
  const uint64_t needed = 64 * kKiB + 512 * run.recorder().unwritten().size();
  for (auto path = paths.begin(); path != paths.end() && !has_room_for(run, needed); ++path) {
    delete_checkpoint(run.files(), run.layout(), *path);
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
  std::set<TrialId> find_keepers(const std::string& folder) const {
    constexpr size_t kMaxNamed = 10;
    const RunView view(folder, present_spec(run_));
    Keepers keepers;
    if (view.spec() && objective_of(*view.spec())) {
      keepers = choose_keepers(*view.spec(), Dataset::read({{folder, true, present_spec(run_)}}, {}));
    }
    const size_t named = std::min(keepers.winners.size(), kMaxNamed);
    for (const auto& [trial, metric] : std::span(keepers.winners).first(named)) {
      print_message(fmt::format("Keeping the checkpoints of {}, the best by {}.", short_id(trial), metric));
    }
    if (keepers.trials.size() > named) {
      print_message(
          fmt::format("Keeping those of {} too: other winners and repeats, and cells that may yet win.",
                      count_of(keepers.trials.size() - named, "trial")));
    }
    if (keepers.trials.empty()) {
      print_note(
          "no trial is the best, so no finished trial keeps its checkpoints. An 'objective', or a metric "
          "with a 'goal', names one.");
    }
    return keepers.trials;
  }

  void clean(const std::string& folder) const {
    RunFolder run(os::disk(), folder);
    wait_until_free(run, tell_of_silence);
    run.collect(probe_locally, os::now());
    const Strings paths = discard_checkpoints(run, find_keepers(folder));
    uint64_t bytes = 0;
    for (const std::string& path : paths) bytes += bytes_under(run.files(), run.layout(), path);
    const std::string amount = fmt::format("{} in {}", format_size(bytes), run.name());
    if (dry_run_) return print_message(fmt::format("Would free {}.", amount));
    if (bytes > 0 && !yes_) {
      confirm(
          fmt::format("Delete {}? Those trials could then only start again from step 0.", printable(amount)));
    }
    make_room_for_journal(run, paths);
    run_temporary_coordinator(run, [&](CoordinatorProcess& epoch) {
      epoch.coordinator().commit_now();
      for (const std::string& path : paths) delete_checkpoint(run.files(), run.layout(), path);
    });
    print_message(fmt::format("Freed {}. A retry of those trials would start from step 0.", amount));
  }

  std::string run_;
  bool dry_run_ = false;
  bool yes_ = false;
};

}  // namespace

CommandInfo clean_command() {
  return {"clean",
          "Free the checkpoints of finished trials, but for the winners'",
          {"onward clean train.yaml --dry-run"},
          std::make_unique<CleanCommand>()};
}

}  // namespace onward
