#include "cli/running/plan_printer.h"
#include "cli/running/run_flags.h"

namespace onward {
namespace {

class PlanCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options = run_flags_.options();
    options.insert(
        options.end(),
        {{"--all", "", fmt::format("List every trial to run, not only the first {}", with_commas(kMaxListed)),
          &all_},
         format_.option()});
    return options;
  }
  Strings* trailing_words() override { return &run_flags_.command; }

  ExitCode run() override {
    const Format format = format_.get();
    RunPlan plan(read_run_inputs(run_flags_));
    RunFolder run(os::disk(), plan.run_folder);
    apply_plan(plan, run);
    print_plan(plan, preview_plan(plan, run, all_ ? SIZE_MAX : kMaxListed), format);
    return ExitCode::ok;
  }

 private:
  static constexpr size_t kMaxListed = 1000;

  RunFlags run_flags_;
  bool all_ = false;
  FormatFlag format_;
};

}  // namespace

CommandInfo plan_command() {
  return {"plan",
          "Say what 'run' would keep, add and drop, and change nothing",
          {"onward plan bench.yaml", "onward plan bench.yaml --retry failed --format json"},
          std::make_unique<PlanCommand>()};
}

}  // namespace onward
