#include "worker/reuse_rules.h"

#include "diagnosis/outcome.h"

namespace onward {

bool needs_fresh_process(const RunOrder& order) {
  return order.is_retry || order.allocation.alone != Isolation::no;
}

bool leaves_process_sound(const AttemptResult& result) {
  return result.cause == Cause::none && classify(result) != Status::oom;
}

}  // namespace onward
