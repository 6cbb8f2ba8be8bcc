#pragma once

#include "hardware/inventory.h"

namespace onward {

// One finding of `onward doctor` about this machine.
struct Check {
  std::string topic;
  std::string found;
  std::string consequence;  // what Onward will do about it
  bool is_warning = false;
};

using Checks = std::vector<Check>;

// Returns the version of the cgroups that would enforce a memory limit here, or 0 for none. It finds out by
// creating one, and may move this process into a child cgroup.
int usable_cgroup_version();

// Returns the findings of `onward doctor`. It times syncs in `folder`, where runs will be kept, and asks
// Slurm whether it is there.
Checks check_machine(const Inventory& inventory, int cgroup_version, const std::string& folder);

}  // namespace onward
