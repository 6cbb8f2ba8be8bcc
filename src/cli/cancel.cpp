#include "analysis/run_view.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "coordinator/steer.h"
#include "report/results_table.h"

namespace onward {
namespace {

class CancelCommand final : public Subcommand {
 public:
  std::vector<Option> options() override { return {run_argument(run_), trial_argument(&trials_)}; }

  ExitCode run() override {
    const std::string folder = locate_run(run_, trials_.front());
    const RunView before(folder);
    std::vector<TrialDef> unfinished;
    Warnings ignored;
    for (const std::string& prefix : trials_) {
      const Row row = before.find(prefix, ignored);
      if (is_finished(row.status)) {
        tell_note(fmt::format("trial {} is {} already.", short_id(row.trial), name_of(row.status)));
      } else {
        unfinished.push_back({row.trial, row.scenario, pack_params(row.params), row.repeat});
      }
    }
    if (unfinished.empty()) return ExitCode::ok;

    for (const auto& [trial, status] : cancel_trials(folder, unfinished, tell_of_wait)) {
      tell(status == Status::cancelled
               ? fmt::format("Cancelled {}. 'onward run --retry cancelled' runs it again.", short_id(trial))
               : fmt::format("Trial {} ended as {} before it could be cancelled.", short_id(trial),
                             name_of(status)));
    }
    return ExitCode::ok;
  }

 private:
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
