#include "worker/reuse_rules.h"

#include "diagnosis/outcome.h"

namespace onward {

bool leaves_process_sound(const AttemptResult& result) {
  return result.cause == Cause::none && classify(result) != Status::oom;
}

bool ReuseHistory::needs_fresh_process(const RunOrder& order) const {
  // pytest keeps a test's values and its instance, so a second run would see what the first did to them.
  return order.is_retry || order.allocation.alone != Isolation::no || tests_.contains(order.trial.params);
}

void ReuseHistory::add(const RunOrder& order, const LaunchSpec& launch_spec, const AttemptResult& result) {
  if (launch_spec.is_test_suite) tests_.insert(order.trial.params);
  const Status status = classify(result);
  if (status == Status::ok || status == Status::skipped) last_good_ = {order.trial.id, order.attempt, ""};
  // A process that an attempt has broken may well fail as it exits, which is no fault of an earlier one.
  if (!leaves_process_sound(result)) last_good_.reset();
}

std::optional<TeardownReport> ReuseHistory::blame(std::string evidence) const {
  if (!last_good_) return std::nullopt;
  return TeardownReport{last_good_->trial, last_good_->attempt, std::move(evidence)};
}

}  // namespace onward
