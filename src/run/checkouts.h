#pragma once

#include "run/coordinator_process.h"
#include "run/run_hooks.h"

namespace onward {

// Returns where each of the spec's revisions runs, under `folder`. The name of a checkout is a hash of its
// code and its build, so one that is finished never changes. It writes nothing.
std::vector<Checkout> plan_checkouts(const Spec& spec, const std::string& spec_directory,
                                     const std::string& folder);

// Checks out and builds the revisions of one start, while the coordinator goes on stepping. It only reads the
// user's repository. All that it is given must outlive it, and only the main thread may call it.
class CheckoutBuilder {
 public:
  CheckoutBuilder(const Spec& spec, const RunStarted& start, CoordinatorProcess& process)
      : spec_(spec), start_(start), process_(process) {}

  // Returns whether an earlier start has made and built the checkout.
  static bool is_finished(const Checkout& checkout);
  static std::string log_of(const Checkout& checkout) { return checkout.root + ".log"; }

  // Writes the code, in place of whatever an interrupted or failed build has left. It throws if that fails.
  void check_out(const Checkout& checkout);
  // Runs `build`, and returns the line that best explains its failure, if it has failed.
  std::optional<std::string> build(const Checkout& checkout);

 private:
  // Returns why the hook has failed, if it has. A stop is no failure.
  std::optional<std::string> run(RunHook hook, const Checkout& checkout, const std::string& directory);

  const Spec& spec_;
  const RunStarted& start_;
  CoordinatorProcess& process_;
};

}  // namespace onward
