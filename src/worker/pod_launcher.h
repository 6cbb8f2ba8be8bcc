#pragma once

#include "worker/follower_launcher.h"
#include "worker/worker.h"

namespace onward {

// Has the other pods of a Kubernetes Job follow each attempt. They run for as long as the first pod does, and
// poll a file for its orders.
class PodLauncher final : public FollowerLauncher {
 public:
  // `worker`, whose name is `name`, must outlive the launcher.
  PodLauncher(const Worker& worker, std::string name, uint32_t nodes, std::string address);

  // Returns the node of each other pod that has started so far.
  const Strings& arrived_nodes();
  // Orders the other pods to exit.
  void dismiss() const { order(LeaveOrder{}); }

  std::string own_address() const override { return address_; }
  void start(const ResourceRequest& needs, const AttemptFiles& files) override;
  bool has_ended() const override;
  AttemptResult explain_lost_node() const override;

 private:
  void order(const Order& order) const;

  const Worker& worker_;
  std::string name_;
  std::string address_;
  std::vector<MessageReader<Report>> arrivals_;
  Strings arrived_nodes_;
  AttemptFiles attempt_{""};
  Instant started_at_{};
};

}  // namespace onward
