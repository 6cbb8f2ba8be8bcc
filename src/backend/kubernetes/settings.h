#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/key.h"

namespace onward::kubernetes {

constexpr std::string_view kBackendName = "kubernetes";

// Where Jobs are made. An empty member leaves the choice to kubectl.
struct Scope {
  std::string context;
  std::string namespace_name;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 that an ordering is compared with for a pointer.
  auto operator<=>(const Scope&) const = default;
};

// One item of `volumes`. It has either a claim or a path on the node.
struct VolumeMount {
  std::string claim;
  std::string host;
  std::string path;
  bool is_read_only = false;
};

// The section `kubernetes` of a spec. docs/kubernetes.md explains each key.
struct Settings : Scope {
  std::string image;
  std::optional<uint32_t> max_pods;
  std::vector<VolumeMount> volumes;
  YamlNode pod{.kind = YamlNode::Kind::map};  // Its own container is named kContainerName.
  Duration idle = std::chrono::seconds(60);
  Duration start_timeout = std::chrono::seconds(30);
  std::string gpu_resource = "nvidia.com/gpu";
  uint64_t gpu_memory_bytes = 0;
  Strings notes;  // Remarks for the user on what is allowed, but may not be what they meant.

  // Returns what stands for the accelerator model, which is not known before a pod runs.
  std::string describe_hardware() const;
};

// The name of the container that runs the worker.
constexpr std::string_view kContainerName = "onward";

const Keys<Settings>& settings_keys();
// Throws if the section is malformed.
Settings read_settings(const YamlNode& node);

}  // namespace onward::kubernetes
