#pragma once

#include <map>
#include <set>

#include "spec/launch_spec.h"
#include "worker/training_progress.h"

namespace onward {

// Announces for a script that cannot: finds what `checkpoints.watch` matches, once it is whole.
class FolderWatch {
 public:
  enum class When { running, succeeded, ended_badly };

  FolderWatch(const CheckpointRules& rules, std::string folder) : rules_(rules), folder_(std::move(folder)) {}

  void look(When when, std::vector<Announcement>& found);
  // Why nothing was announced though something matched. Empty otherwise.
  std::string describe_misses() const;

 private:
  bool is_marked_complete(const std::string& name, When when);

  const CheckpointRules& rules_;
  std::string folder_;
  std::set<std::string> announced_;
  std::map<std::string, uint64_t> marker_sizes_;
};

}  // namespace onward
