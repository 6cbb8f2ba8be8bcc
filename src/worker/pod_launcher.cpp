#include "worker/pod_launcher.h"

#include "os/clock.h"
#include "store/worker_watch.h"

namespace onward {

PodLauncher::PodLauncher(const Worker& worker, std::string name, uint32_t nodes, std::string address)
    : worker_(worker), name_(std::move(name)), address_(std::move(address)) {
  for (uint32_t node = 1; node < nodes; ++node) {
    arrivals_.emplace_back(worker.files(), worker.layout().pod_reports(name_, node));
  }
}

const Strings& PodLauncher::arrived_nodes() {
  for (MessageReader<Report>& reports : arrivals_) {
    for (const Report& report : reports.read_new()) {
      if (const auto* arrived = std::get_if<ArrivedReport>(&report)) {
        arrived_nodes_.push_back(arrived->location.node);
      }
    }
  }
  return arrived_nodes_;
}

void PodLauncher::order(const Order& order) const {
  if (!arrivals_.empty()) append_to_log(worker_.files(), worker_.layout().pod_orders(name_), order);
}

void PodLauncher::start(const ResourceRequest& /*needs*/, const AttemptFiles& files) {
  attempt_ = files;
  started_at_ = os::now();
  order(FollowOrder{files.prefix()});
}

bool PodLauncher::has_ended() const {
  if (worker_.has_lost_node()) return true;
  // With no coordinator, only silence tells that a pod had ended before this attempt began.
  for (uint32_t node = 1; node <= arrivals_.size() && os::now() - started_at_ > kHeartbeatTimeout; ++node) {
    if (worker_.files().size(attempt_.reports_file(node)) == 0) return true;
  }
  return false;
}

AttemptResult PodLauncher::explain_lost_node() const {
  const WorkerEnding& ending = worker_.job_ending();
  return {.cause = ending.reason == JobEndReason::out_of_memory ? Cause::host_memory : Cause::scheduler,
          .evidence = "another of its nodes was lost" + (ending.empty() ? "" : ": " + ending.explanation)};
}

}  // namespace onward
