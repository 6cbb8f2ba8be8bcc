#include "cli/best_checkpoint_helper.h"

#include "analysis/best_checkpoints.h"
#include "cli/output.h"
#include "diagnosis/outcome.h"
#include "os/clock.h"
#include "os/terminal.h"
#include "run/backend_registry.h"
#include "store/ownership.h"

namespace onward {

int print_best_checkpoint(const std::string& run_folder, const std::string& trial, bool has_succeeded) try {
  declare_backends_to_spec();
  RunFolder run(os::disk(), run_folder);
  run.collect(probe_locally, os::now());
  const Spec spec = load_spec(run.state().specs().back());
  for (const Trial* running : run.state().running()) {
    const Scenario* scenario = spec.find_scenario(running->def.scenario);
    if (to_string(running->def.id) != trial || !scenario) continue;
    // The last line of an attempt that counts as running would be taken for unfinished.
    if (has_succeeded) run.recorder().record(judge_attempt(*running, Status::ok, {.exit_code = 0}));
    os::write_out(best_checkpoint_of(run, *running, scenario->analysis));
  }
  return 0;
} catch (const Error& error) {
  print_error(error.what());
  return static_cast<int>(error.code());
}

}  // namespace onward
