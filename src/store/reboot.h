#pragma once

#include "base/process_id.h"
#include "os/file_system.h"
#include "store/layout.h"

// Tells a process that ended when this host restarted from one on another host with the same name. Both have
// this host's name and another boot id, but only the second can have written anything since this boot.
namespace onward {

// Returns whether `process` ended with an earlier boot of this host. It must write to one of `paths` every
// few seconds while it lives.
bool ended_with_reboot(os::FileSystem& files, const ProcessId& process, const Strings& paths);

// Returns whether a run's coordinator still runs, as far as this host can tell without waiting.
Liveness liveness_of_owner(os::FileSystem& files, const RunLayout& layout, const ProcessId& owner);

}  // namespace onward
