#include "cli/best_checkpoint_helper.h"

#include "analysis/best_checkpoints.h"
#include "analysis/run_view.h"
#include "cli/output.h"
#include "os/terminal.h"
#include "run/backend_registry.h"

namespace onward {

int print_best_checkpoint(const std::string& run_folder, const std::string& trial) try {
  declare_backends_to_spec();
  const RunView view(run_folder);
  for (const Trial* running : view.state().running()) {
    if (to_string(running->def.id) != trial) continue;
    os::write_out(best_checkpoint_of(view.run(), *running, view.keys_for(running->def.scenario)));
  }
  return 0;
} catch (const Error& error) {
  print_error(error.what());
  return static_cast<int>(error.code());
}

}  // namespace onward
