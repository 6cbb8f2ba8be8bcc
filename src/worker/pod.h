#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace onward {

// A pilot's manifest has Kubernetes set these to the pod's name, its node's name and its address.
constexpr const char* kPodVariable = "ONWARD_POD";
constexpr const char* kPodNodeVariable = "ONWARD_POD_NODE";
constexpr const char* kPodAddressVariable = "ONWARD_POD_IP";

// A pod that is told to end waits this long for the coordinator to say why.
constexpr std::chrono::seconds kWaitForCause(5);

// The pod that this process runs in, as its environment describes it.
struct OwnPod {
  std::string name;
  std::string node;
  std::string address;
  uint32_t index = 0;  // among the pods of its Job

  // Throws outside a pilot's pod.
  static OwnPod current();
};

}  // namespace onward
