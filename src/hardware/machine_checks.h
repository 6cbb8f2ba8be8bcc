#pragma once

#include "hardware/inventory.h"

namespace onward {

// What `doctor` looks at.

struct Check {
  std::string topic;
  std::string found;
  std::string consequence;  // what Onward will do about it
  bool is_warning = false;
};

using Checks = std::vector<Check>;

// The version of the cgroups that a limit would use here, found by making one; 0 for none.
int usable_cgroup_version();

// `folder` is where runs will be kept.
Checks check_machine(const Inventory& inventory, int cgroup_version, const std::string& folder);

}  // namespace onward
