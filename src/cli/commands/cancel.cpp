#include "analysis/run_view.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "report/labels.h"
#include "run/run_control.h"

namespace onward {
namespace {

class CancelCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {run_argument(run_), trial_argument(&trials_)}; }

  ExitCode run() override {
    for (const auto& [folder, trials] : unfinished_by_folder()) {
      for (const auto& [trial, status] : cancel_trials(folder, trials, print_waiting_for_owner)) {
        print_message(
            status == Status::cancelled
                ? fmt::format("Cancelled {}. 'onward run --retry cancelled' runs it again.", short_id(trial))
                : fmt::format("Trial {} ended as {} before it could be cancelled.", short_id(trial),
                              name_of(status)));
      }
    }
    return ExitCode::ok;
  }

 private:
  std::map<std::string, std::vector<TrialDef>> unfinished_by_folder() const {
    std::map<std::string, std::vector<TrialDef>> unfinished;
    const bool has_shards = locate_runs(run_).size() > 1;
    std::unique_ptr<RunView> view;
    for (const std::string& prefix : trials_) {
      if (!view || has_shards) view = open_run_of(run_, prefix);
      Warnings ignored;
      const Row row = view->find(prefix, ignored);
      if (is_finished(row.status)) {
        print_note(fmt::format("trial {} is {} already.", short_id(row.trial), name_of(row.status)));
      } else {
        unfinished[view->run().layout().root()].push_back(
            {row.trial, row.scenario, pack_params(row.params), row.repeat});
      }
    }
    return unfinished;
  }

  std::string run_;
  Strings trials_;
};

}  // namespace

CommandInfo cancel_command() {
  return {"cancel",
          "End trials for good, and let the run go on",
          {"onward cancel bench.yaml 9f2c41d0"},
          std::make_unique<CancelCommand>()};
}

}  // namespace onward
