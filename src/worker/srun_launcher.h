#pragma once

#include "os/processes.h"
#include "worker/follower_launcher.h"

namespace onward {

// Starts the followers of each attempt with one srun. It requires a Slurm job.
class SrunLauncher final : public FollowerLauncher {
 public:
  explicit SrunLauncher(RunLayout layout) : layout_(std::move(layout)) {}

  std::string own_address() const override;
  void start(const ResourceRequest& needs, const AttemptFiles& files) override;
  bool has_ended() const override { return !os::is_running(srun_); }
  AttemptResult explain_lost_node() const override;
  void end() override;

 private:
  RunLayout layout_;
  std::string log_path_;
  os::Process srun_;
};

}  // namespace onward
