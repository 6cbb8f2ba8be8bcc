#pragma once

#include <map>
#include <set>

#include "spec/launch_spec.h"
#include "worker/training_progress.h"

namespace onward {

// Finds the checkpoints of a script that does not announce them: the paths in its checkpoint folder that
// match `checkpoints.watch` and are complete. It does nothing if the spec has no `watch`. It is not
// thread-safe.
class FolderWatch {
 public:
  // The state of the trial. Once it has ended, its newest checkpoint can be judged without waiting.
  enum class Phase { running, succeeded, ended_badly };

  // `rules` must outlive the watch.
  FolderWatch(const CheckpointRules& rules, std::string folder) : rules_(rules), folder_(std::move(folder)) {}

  // Appends to `found` the checkpoints that have become complete since the last call, in the order of steps.
  void poll(Phase phase, std::vector<Announcement>& found);
  // Returns why no checkpoint was found although some path matches the pattern, or else an empty string.
  std::string describe_misses() const;

 private:
  bool is_marked_complete(const std::string& name, Phase phase);

  const CheckpointRules& rules_;
  std::string folder_;
  std::set<std::string> announced_;
  std::map<std::string, uint64_t>
      marker_sizes_;  // of each checkpoint's `complete_when` file, at the last poll
};

}  // namespace onward
