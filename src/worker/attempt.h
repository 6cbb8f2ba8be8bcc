#pragma once

#include <bitset>
#include <span>

#include "os/port.h"
#include "worker/capture.h"
#include "worker/contact.h"
#include "worker/process_tree.h"

namespace onward {

// Runs attempts with real processes: any warm-ups, then `before`, the command and `after`, and then ends
// whatever is left of them.
class AttemptRunner {
 public:
  AttemptRunner(RunLayout layout, std::string worker_name, Contact& contact);

  Facts run(const Task& task);
  // Ends every process of an attempt that an error has cut short.
  void abandon();

 private:
  struct Setting;
  struct Step {
    LeaderExit exit;
    std::string refusal;  // why it could not be started

    bool succeeded() const { return exit.code == 0 && exit.killed == KillReason::none; }
  };

  Facts launch(const Task& task, const AttemptFiles& files);
  Setting prepare(const Task& task, const AttemptFiles& files);
  Step run_step(const Setting& setting, const Command& command, std::array<int, 2> output,
                std::span<Capture> captures, bool heed_urge);
  Step run_hook(const Setting& setting, const Command& hook, std::span<Capture> captures, bool heed_urge);
  void wait_for_own_signal(Step& step);
  KillReason urged() { return contact_.worker().urge().reason; }

  RunLayout layout_;
  std::string worker_name_;
  Contact& contact_;
  ProcessTree tree_;
  os::PortLease port_;
  os::Environment inherited_;
  std::bitset<256> shards_made_;
};

}  // namespace onward
