#pragma once

#include <map>

#include "model/trial.h"

namespace onward {

// Remembers the builds and the services that have failed in this start, so that their other trials fail at
// once and in the same way. Only the coordinator's thread may call it.
class KnownFailures {
 public:
  // Records that the checkout in which trials start at `directory` could not be built.
  void add_failed_build(const std::string& directory, const std::string& evidence) {
    by_directory_[directory] = {.declared = Status::failed, .evidence = evidence};
  }

  // Must be told of each trial whose attempt has ended. A service has failed once a trial has spent all its
  // retries on starting it.
  void on_end(const Trial& trial);

  // Returns the result that a trial with this directory and service would get, if that is known.
  std::optional<AttemptResult> result_for(const std::string& directory, uint64_t service) const;

 private:
  std::map<std::string, AttemptResult> by_directory_;
  std::map<uint64_t, AttemptResult> by_service_;
};

}  // namespace onward
