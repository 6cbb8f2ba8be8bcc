#pragma once

#include "backend/backend_type.h"
#include "backend/kubernetes/settings.h"

namespace onward::kubernetes {

// Every Job and pod of a run has this label, whose value run_label() gives.
constexpr std::string_view kRunLabel = "onward-run";
std::string run_label(const std::string& run_folder);

// Returns how long a pod needs, after it is told to end, for any of the spec's trials to save and end.
Duration grace_period_of(const Spec& spec);

// Writes the manifest of a pilot's Job. It takes nothing from this process's environment but its user and
// group ids. Only the main thread may use it.
class JobManifest {
 public:
  // Throws if the settings name no image, or if pods would not have the run folder.
  JobManifest(Settings settings, const BackendRequest& request);

  // Returns the manifest with made-up names, for `onward plan`.
  std::string example(const Shape& shape) const { return text(shape, "onward-example", "worker", {}); }
  // Returns a hash that changes whenever the settings or the binary would give a different Job.
  uint64_t terms() const;
  const std::string& image() const { return image_; }
  // Returns whether a volume holds this path.
  bool is_mounted(const std::string& path) const { return mount_of(path).has_value(); }

  // Puts the manifest and the copy of the binary in the run folder, and returns the path of the manifest.
  std::string install(const WorkerAdded& worker, const Strings& excluded_nodes) const;

 private:
  std::string text(const Shape& shape, const std::string& job, const std::string& worker,
                   const Strings& excluded_nodes) const;
  YamlNode pod(const Shape& shape, const std::string& job, const std::string& worker) const;
  // Returns the innermost item of the container's `volumeMounts` that holds this path.
  std::optional<YamlNode> mount_of(const std::string& path) const;

  Settings settings_;
  RunLayout layout_;
  std::string directory_;
  Duration grace_period_;
  std::string program_;  // The path of the binary's copy.
  std::string image_;
};

}  // namespace onward::kubernetes
