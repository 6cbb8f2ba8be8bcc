#pragma once

#include <string>

#include "spec/resources.h"

namespace onward {

// Why a trial is not running yet.
enum class WaitReason : uint8_t {
  turn,
  slot,
  cpus,
  memory,
  gpus,
  idle_device,
  clean_gpus,
  idle_host,
  lone_trial,
  earlier_trial,
  back_off,
  warm_up,
  population
};

// Returns the words that follow "waits for" in `onward status`.
std::string describe_wait(WaitReason wait, const ResourceRequest& needs);

}  // namespace onward
