#include "cli/running/revision_builds.h"

#include "cli/output.h"
#include "os/clock.h"
#include "run/checkouts.h"
#include "tuning/confirm.h"

namespace onward {
namespace {

// Returns the checkouts that trials have yet to run in, in the spec's order and each folder once.
std::vector<const Checkout*> checkouts_with_work(const Selection& selection, const State& state) {
  const RunStarted& start = state.starts().back().record;
  const bool draws = std::ranges::any_of(selection.scenarios, [&](const Scenario* scenario) {
    return undrawn_cells(*scenario, state) + unchosen_trials(*scenario, state) > 0;
  });
  std::set<std::string> roots;
  selection.walk(TrialCursor::Order::launch, [&](const PlannedTrial& planned) {
    if (!state.trials().done_status(planned.id)) roots.insert(start.checkout_for(planned.cell->params)->root);
    return roots.size() < start.checkouts.size();
  });
  // A cell with a `precision` may get more repeats because another revision needs them.
  const bool adds_repeats =
      !roots.empty() && std::ranges::any_of(selection.scenarios, [](const Scenario* scenario) {
        return scenario->precision.has_value();
      });
  if (draws || adds_repeats) {
    for (const Checkout& checkout : start.checkouts) roots.insert(checkout.root);
  }
  std::vector<const Checkout*> checkouts;
  for (const Checkout& checkout : start.checkouts) {
    if (roots.erase(checkout.root) > 0) checkouts.push_back(&checkout);
  }
  return checkouts;
}

}  // namespace

void build_revisions(const RunPlan& plan, const State& state, CoordinatorProcess& process, bool is_quiet) {
  if (plan.spec.revisions.empty()) return;
  std::vector<const Checkout*> checkouts = checkouts_with_work(plan.selection, state);
  std::erase_if(checkouts, [](const Checkout* checkout) { return CheckoutBuilder::is_finished(*checkout); });
  const auto is_stopped = [&] { return process.scheduler().halt() != HaltReason::none; };
  CheckoutBuilder builder(plan.spec, state.starts().back().record, process);
  // All are checked out first, since the user may go on editing the working tree during a long build.
  for (const Checkout* checkout : checkouts) {
    if (!is_stopped()) builder.check_out(*checkout);
  }
  for (const Checkout* checkout : checkouts) {
    if (is_stopped()) return;
    const std::string name = fmt::format("'{}' ({})", checkout->revision, checkout->describe_commit());
    const std::string log = os::short_path(CheckoutBuilder::log_of(*checkout));
    if (!is_quiet && !plan.spec.build.command.empty()) {
      print_message(fmt::format("Building {}, logging to {}.", name, log));
    }
    const std::optional<std::string> failure = builder.build(*checkout);
    if (!failure) continue;
    print_warning(
        fmt::format("{} does not build, so its trials fail: {}. The whole log is {}.", name, *failure, log));
    process.scheduler().fail_build(checkout->directory, "build: " + *failure);
  }
}

}  // namespace onward
