#include <string_view>

#include "cli/best_checkpoint_helper.h"
#include "cli/commands/dispatch.h"
#include "hardware/gpu_helper.h"
#include "os/processes.h"
#include "os/signals.h"
#include "worker/worker_main.h"

int main(int argc, char** argv) {
  onward::os::fill_standard_streams();
  onward::os::keep_exit_statuses();
  // Ahead of all else, because the memory that a worker allocates is the floor of its trials' peak.
  if (const auto code = onward::try_run_as_worker({argv + 1, argv + argc})) return *code;
  if (argc == 3 && std::string_view(argv[1]) == "gpus") {
    if (std::string_view(argv[2]) == "list") return onward::list_gpus();
    if (std::string_view(argv[2]) == "watch") return onward::watch_gpus();
  }
  if (argc == 5 && std::string_view(argv[1]) == "best-checkpoint") {
    return onward::print_best_checkpoint(argv[2], argv[3], std::string_view(argv[4]) == "ok");
  }
  return onward::dispatch({argv + 1, argv + argc});
}
