// The part of AttemptRunner that starts and ends the process of `reuse`.
#include <csignal>

#include "worker/attempt_setup.h"
#include "worker/exit_analysis.h"

namespace onward {

void AttemptRunner::choose_reused_process(const Setup& setup, const os::Launch& launch) {
  const RunOrder& order = setup.task.order;
  const uint64_t memory_bytes = memory_limit_of(order.allocation);
  if (reused_ && (!setup.launch_spec().reuse || reuse_history_.needs_fresh_process(order) ||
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

void AttemptRunner::report_teardown_errors() {
  for (std::string& error : reused_->take_teardown_errors()) {
    if (auto report = reuse_history_.blame(std::move(error))) {
      link_.worker().report_teardown(std::move(*report));
    }
  }
}

void AttemptRunner::end_reused_process() {
  if (!reused_) return;
  if (reused_->is_ready() && !os::has_ended(reused_->pid())) {
    std::optional<TeardownReport> failure = reuse_history_.blame("");
    const std::string log =
        failure ? layout_.attempt(failure->trial, failure->attempt, worker_name_).hooks_file() : "/dev/null";
    std::vector<OutputCapture> captures = reused_->captures(log, log);
    tree_.exclude_all_present();
    tree_.include(reused_->pid());
    tree_.follow(std::array{reused_->dismiss()}, {reused_grace_, std::chrono::seconds(1)});
    supervise(tree_, link_, {.captures = captures, .obeys_termination = false});
    const AttemptResult ending{.exit_code = tree_.exit().first().code,
                               .signal = tree_.exit().first().signal,
                               .killed = tree_.exit().killed};
    end_leftovers(reused_grace_, captures);
    for (OutputCapture& capture : captures) capture.copy();
    reused_->take_exit_code();
    report_teardown_errors();
    // A signal to end is no error of the teardown, whether it came from this worker or with a shutdown.
    const bool was_ended = ending.killed != KillReason::none || ending.fatal_signal() == SIGKILL ||
                           ending.fatal_signal() == SIGTERM;
    if (failure && !ending.succeeded() && !was_ended) {
      failure->evidence = "after the loop: " + explain_hook({}, ending, log);
      link_.worker().report_teardown(std::move(*failure));
    }
  }
  tree_.end_phase();
  reused_.reset();
  reuse_history_ = {};
}

}  // namespace onward
