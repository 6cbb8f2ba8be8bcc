#include "backend/node_health.h"

namespace onward {

void NodeHealth::strike(const std::string& node, const std::string& why, uint32_t weight) {
  if (!node.empty() && (strikes_[node] += weight) >= kStrikesToExclude) excluded_.emplace(node, why);
}

void NodeHealth::give_up(std::string why) {
  if (verdict_.empty()) verdict_ = std::move(why);
}

// Only what no trial can be blamed for counts, or a few bad trials would exclude a whole cluster.
void NodeHealth::note_end(const Ended& ended, const WorkerAdded& worker) {
  failed_starts_ = withdrawn_ = 0;
  if (ended.result.cause == Cause::scheduler) strike(*ended.result.node, ended.result.evidence);
  if (ended.status == Status::ok) strikes_.erase(worker.node);
  if (!ended.faulty_gpus.empty()) {
    strike(ended.result.node.empty() ? worker.node : *ended.result.node,
           ended.result.evidence.empty() ? *ended.result.note : ended.result.evidence, kStrikesToExclude);
  }
}

void NodeHealth::note_death(const WorkerEnding& ending) {
  if (ending.fate == JobEndReason::refused) {
    std::string why = ending.words;
    for (const auto& [node, fault] : excluded_) why += fmt::format("\nNode {} was excluded: {}", node, fault);
    give_up(std::move(why));
  }
  // Many more than one `scancel` of all of them would explain.
  constexpr uint32_t kMaxWithdrawn = 30;
  if (ending.fate == JobEndReason::withdrawn && ++withdrawn_ >= std::max(kMaxWithdrawn, 3 * max_jobs_)) {
    give_up("jobs keep being ended in the queue, so no more are submitted. The last: " + ending.words);
  }
  // Jobs that were queued before their node was excluded tell nothing new.
  if (ending.fate == JobEndReason::failed_to_start && !excluded_.contains(ending.node)) {
    const uint32_t most = has_started_any_ ? 10 : 2 * kStrikesToExclude;
    if (++failed_starts_ >= most) {
      give_up(
          fmt::format("{} jobs failed to start, so no more are submitted. The last: {}", most, ending.words));
    }
  }
  if (ending.fate == JobEndReason::failed_to_start || ending.fate == JobEndReason::node_failed) {
    strike(ending.node, ending.words);
  }
}

}  // namespace onward
