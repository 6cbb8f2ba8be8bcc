#pragma once

#include <functional>

#include "base/units.h"
#include "store/layout.h"

namespace onward {

// Returns the arguments with which this program runs as the worker of that name.
using SlotArguments = std::function<Strings(const std::string& worker)>;

// Runs the main process of a shared job, and returns its exit code once all its workers have exited. It
// starts the worker `first`, and one more for each SlotOrder in that worker's orders. It passes the signals
// to shut down on to them, and kills what a dead one has left running.
//
// Once one worker has exited, or none has had work for `max_idle`, they all finish what they are running and
// leave.
int keep_slots(const RunLayout& layout, const std::string& first, Duration max_idle,
               const SlotArguments& arguments);

}  // namespace onward
