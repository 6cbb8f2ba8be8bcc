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
  FolderWatch(const CheckpointRules& rules, std::string folder, uint32_t world_size)
      : rules_(rules), folder_(std::move(folder)), world_size_(world_size) {}

  // Appends to `found` the checkpoints that have become complete since the last call, in the order of steps.
  void poll(Phase phase, Instant now, std::vector<Announcement>& found);
  // Returns why no checkpoint was found although the script has written something, or else an empty string.
  std::string describe_misses(bool has_succeeded) const;

 private:
  // What a folder held when it last changed.
  struct Listing {
    uint64_t hash = 0;
    Instant since{};
  };

  std::optional<Announcement> candidate_at(const std::string& name) const;
  bool is_whole(const Announcement& one, bool has_successor, Phase phase, Instant now);
  bool has_marker(const std::string& name) const;
  bool has_settled(const std::string& name, Instant now);
  bool has_every_ranks_files(const std::string& name) const;

  const CheckpointRules& rules_;
  std::string folder_;
  uint32_t world_size_;
  std::set<std::string> announced_;
  int64_t announced_step_ = -1;
  std::map<std::string, int64_t> seen_;  // The step of each match at the last poll.
  std::set<std::string> replacements_;   // These matches were there when the script deleted an earlier one.
  std::map<std::string, Listing> listings_;
};

// Copies a checkpoint that the script will overwrite to a name of its own in the attempt's checkpoint
// `folder`, and returns that name. Throws if the script overwrites it meanwhile.
std::string preserve_checkpoint(const std::string& folder, const std::string& name, int64_t step);

}  // namespace onward
