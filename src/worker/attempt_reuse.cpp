// The part of AttemptRunner that starts and ends the process of `reuse`.
#include "spec/identity.h"
#include "worker/attempt_setup.h"
#include "worker/reuse_rules.h"

namespace onward {

void AttemptRunner::choose_reused_process(const Setup& setup, const os::Launch& launch) {
  const RunOrder& order = setup.task.order;
  const uint64_t memory_bytes = order.allocation.needs.memory_bytes;
  // pytest keeps a test's values and its instance, so a second run would see what the first did to them.
  const bool repeats_test =
      !reused_tests_.empty() && reused_tests_.contains(params_hash(setup.context.params));
  if (reused_ && (!setup.launch_spec().reuse || needs_fresh_process(order) || repeats_test ||
                  !reused_->suits(launch, memory_bytes))) {
    end_reused_process();
  }
  if (reused_ || !setup.launch_spec().reuse) return;
  reused_.emplace(launch, memory_bytes, marker_);
  reused_grace_ = setup.launch_spec().grace;
  reused_has_gpus_ = !order.allocation.gpus.empty();
}

bool AttemptRunner::start_reused_process(const Setup& setup, os::Launch launch, const Limits& limits,
                                         std::span<OutputCapture> captures, AttemptResult& result) {
  tree_.exclude_all_present();
  ProcessMonitor monitor(setup.launch_spec(), setup.files, captures, 1, tree_.excluded());
  const auto fallback_argv = [&] {
    return setup.task.builder->command().fallback_argv(setup.task.builder->lookup(setup.context));
  };
  follow(std::array{reused_->start(std::move(launch), fallback_argv)}, setup, limits, {captures, &monitor},
         result);
  if (!reused_->is_ready() || result.killed != KillReason::none) return false;
  reused_->take_usage({});
  return true;
}

void AttemptRunner::end_reused_process() {
  if (!reused_) return;
  if (reused_->is_ready() && !os::has_ended(reused_->pid())) {
    std::vector<OutputCapture> captures = reused_->captures("/dev/null", "/dev/null");
    tree_.exclude_all_present();
    tree_.include(reused_->pid());
    tree_.follow(std::array{reused_->dismiss()}, {reused_grace_, std::chrono::seconds(1)});
    supervise(tree_, link_, {.captures = captures, .obeys_termination = false});
    end_leftovers(reused_grace_, captures);
  }
  tree_.end_phase();
  reused_.reset();
  reused_tests_.clear();
}

}  // namespace onward
