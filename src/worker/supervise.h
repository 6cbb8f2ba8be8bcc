#pragma once

#include <span>

#include "worker/capture.h"
#include "worker/contact.h"
#include "worker/process_tree.h"

namespace onward {

// Sees the tree's present phase to its end, copying output and attending to orders meanwhile.
// With `heed_urge` false, only a forced stop ends it early.
void supervise(ProcessTree& tree, std::span<Capture> captures, Contact& contact, bool heed_urge);

}  // namespace onward
