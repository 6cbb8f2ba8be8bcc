#pragma once

#include <functional>

#include "hardware/inventory.h"
#include "worker/attempt.h"
#include "worker/reservation_lock.h"

// What the main functions of all kinds of worker have in common.
namespace onward {

using RunTask = std::function<EndedReport(Task&)>;

// Runs the link's worker until it is done, with `run` for each attempt. Returns the process's exit code.
int run_attempts(CoordinatorLink& link, AttemptRunner& runner, const RunTask& run,
                 const ReservationLock& lock = {});

// Returns whether this process is the first to claim `path`. A cluster can start a job again while its first
// copy is still writing, and only the copy that creates the claim file may run.
bool claim(const std::string& path);

// Returns the location of a pilot in the cluster's `job`, which has asked for `gpus` on this `node`.
WorkerLocation pilot_location(const std::string& job, const std::string& node, const Inventory& inventory,
                              uint32_t gpus);

// A further node of a trial.
struct Follower {
  uint32_t index = 0;  // The first node has 0.
  std::string node;
  WorkerEnding ending_on_signal;  // What to report if the node is told to shut down.
};

// Runs this node's ranks of the attempt with these files. Returns whether the node can take another one.
bool follow_attempt(const RunLayout& layout, const AttemptFiles& files, const Follower& follower);

}  // namespace onward
