#include "cli/locate.h"
#include "cli/output.h"
#include "os/file_system.h"
#include "run/run_control.h"

namespace onward {
namespace {

class StopCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_), {"--force", "", "Kill the running trials at once, with no grace", &force_}};
  }

  ExitCode run() override {
    for (const std::string& folder : locate_runs(run_)) {
      const std::string name = os::short_path(folder);
      print_message(stop_run(folder, force_, print_waiting_for_owner)
                        ? fmt::format("Stopped {}. 'onward run' resumes it.", name)
                        : fmt::format("Nothing is running in {}.", name));
    }
    return ExitCode::ok;
  }

 private:
  std::string run_;
  bool force_ = false;
};

}  // namespace

CommandInfo stop_command() {
  return {"stop",
          "End a run's trials gracefully, leaving them to be resumed",
          {"onward stop bench.yaml"},
          std::make_unique<StopCommand>()};
}

}  // namespace onward
