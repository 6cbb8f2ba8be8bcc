#pragma once

#include <future>

#include "worker/inventory.h"

namespace onward {

// The record of a start in `directory`, with the state of the git repository that holds it, if one does. Git
// takes as long as all the rest of a start, so it is asked early, and works meanwhile.
class Provenance {
 public:
  explicit Provenance(const std::string& directory);

  // Call it once.
  RunStarted describe_start(const Inventory& inventory, Strings scenarios);

 private:
  std::string directory_;
  std::future<std::optional<std::string>> git_status_;
};

}  // namespace onward
