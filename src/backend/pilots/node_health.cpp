#include "backend/pilots/node_health.h"

namespace onward {

void NodeHealth::count_fault(const std::string& node, const std::string& why, uint32_t weight) {
  if (!node.empty() && (faults_[node] += weight) >= kFaultsToExclude) excluded_.emplace(node, why);
}

void NodeHealth::give_up(std::string why) {
  if (blocker_.empty()) blocker_ = std::move(why);
}

// Only faults that no trial can be blamed for count, or a few bad trials would exclude a whole cluster.
void NodeHealth::on_end(const Ended& ended, const WorkerAdded& worker) {
  failed_starts_ = withdrawn_ = 0;
  if (ended.result.cause == Cause::scheduler) count_fault(*ended.result.node, *ended.result.evidence);
  if (ended.status == Status::ok) faults_.erase(worker.node);
  if (!ended.faulty_gpus.empty()) {
    count_fault(ended.result.node.empty() ? worker.node : *ended.result.node, ended.result.explanation(),
                kFaultsToExclude);
  }
}

void NodeHealth::on_worker_gone(const WorkerEnding& ending) {
  if (ending.reason == JobEndReason::refused) {
    std::string why = ending.explanation;
    for (const auto& [node, fault] : excluded_) why += fmt::format("\nNode {} was excluded: {}", node, fault);
    give_up(std::move(why));
  }
  // The limit is far above what a user causes by cancelling all queued jobs once.
  constexpr uint32_t kMaxWithdrawn = 30;
  if (ending.reason == JobEndReason::withdrawn && ++withdrawn_ >= std::max(kMaxWithdrawn, 3 * max_jobs_)) {
    give_up("jobs keep being ended in the queue, so no more are submitted. The last: " + ending.explanation);
  }
  // Jobs that were queued before their node was excluded tell nothing new.
  if (ending.reason == JobEndReason::failed_to_start && !excluded_.contains(ending.node)) {
    const uint32_t most = has_started_any_ ? 10 : 2 * kFaultsToExclude;
    if (++failed_starts_ >= most) {
      give_up(fmt::format("{} jobs failed to start, so no more are submitted. The last: {}", most,
                          ending.explanation));
    }
  }
  if (ending.reason == JobEndReason::failed_to_start || ending.reason == JobEndReason::node_failed) {
    count_fault(ending.node, ending.explanation);
  }
}

}  // namespace onward
