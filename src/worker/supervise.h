#pragma once

#include <span>

#include "worker/capture.h"
#include "worker/contact.h"
#include "worker/followers.h"
#include "worker/monitor.h"
#include "worker/process_tree.h"
#include "worker/tracker.h"

namespace onward {

struct Watch {
  std::span<Capture> captures;
  Monitor* monitor = nullptr;
  Tracker* tracker = nullptr;
  Followers* followers = nullptr;
  bool heeds_urge = true;  // otherwise only a forced stop ends the phase early
};

// Sees the tree's present phase to its end, copying output and attending to orders meanwhile.
void supervise(ProcessTree& tree, Contact& contact, const Watch& watch);

}  // namespace onward
