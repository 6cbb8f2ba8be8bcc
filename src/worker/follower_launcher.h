#pragma once

#include "model/attempt_result.h"
#include "spec/resources.h"
#include "store/layout.h"

namespace onward {

// Gets a follower running on each other node of a multi-node trial, in the way of one kind of cluster. It
// serves one attempt at a time. Only the worker's main thread may call it.
class FollowerLauncher {
 public:
  virtual ~FollowerLauncher() = default;

  // Returns the address at which the other nodes can reach this one.
  virtual std::string own_address() const = 0;
  // Starts the followers of an attempt, whose orders are written already.
  virtual void start(const ResourceRequest& needs, const AttemptFiles& files) = 0;
  // Returns whether a follower that has not reported its end never will.
  virtual bool has_ended() const = 0;
  // Returns the cause and the evidence for a follower that has ended with no report.
  virtual AttemptResult explain_lost_node() const = 0;
  // Is called when the attempt is over.
  virtual void end() {}
};

}  // namespace onward
