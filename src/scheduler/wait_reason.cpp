#include "scheduler/wait_reason.h"

#include "base/units.h"

namespace onward {

std::string describe_wait(WaitReason wait, const ResourceRequest& needs) {
  switch (wait) {
    case WaitReason::turn:
      break;
    case WaitReason::slot:
      return "a free slot";
    case WaitReason::cpus:
      return describe_shares(needs.cpu_shares, "CPU");
    case WaitReason::memory:
      return format_size(needs.memory_bytes) + " of memory";
    case WaitReason::gpus:
      return describe_shares(needs.gpu_shares.value_or(0), "GPU");
    case WaitReason::idle_device:
      return "a GPU to itself";
    case WaitReason::clean_gpus:
      return describe_shares(needs.gpu_shares.value_or(0), "GPU") + " that no other program is using";
    case WaitReason::idle_host:
      return "the host to itself";
    case WaitReason::lone_trial:
      return "a trial that has the host to itself";
    case WaitReason::earlier_trial:
      return "an earlier trial, for which resources are held";
    case WaitReason::back_off:
      return "the back-off after a fault";
    case WaitReason::population:
      return "its ranking among the other members";
    case WaitReason::warm_up:
      return "its cell's warm-up";
  }
  return "its turn";
}

}  // namespace onward
