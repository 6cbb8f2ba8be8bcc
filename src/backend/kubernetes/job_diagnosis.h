#pragma once

#include "backend/kubernetes/listing.h"
#include "model/pilot.h"

// Says what a Job is waiting for, and why its pods end. These are pure functions.
namespace onward::kubernetes {

// Why a pilot has not started.
struct Wait {
  // What has yet to happen.
  enum class Stage : uint8_t { job_creation, pod_creation, scheduling, container_start, first_report };
  enum class Kind : uint8_t {
    normal,   // This may take any time, as in a queue or while a large image is pulled.
    error,    // The cluster reports an error, which it may yet get over.
    silence,  // The cluster reports nothing, but this should take only a moment.
  };

  Stage stage = Stage::job_creation;
  Kind kind = Kind::normal;
  std::string words;
  std::string node;    // The node to blame, if any.
  std::string object;  // The object whose last event may tell more, if any.
};

// Returns why a Job of `nodes` pods has not started. `event` counts only if it is about the Wait's `object`.
Wait explain_wait(const std::string& name, const JobWithPods& job, uint32_t nodes, const LastEvent& event,
                  bool excludes_nodes);

// Returns why a Job whose pilot has reported is ending, or nothing if all its pods are still running.
std::optional<WorkerEnding> explain_ending(const std::string& name, const JobWithPods& job, uint32_t nodes);
// Returns why a Job whose pilot has not reported never will, or nothing if it still may.
std::optional<WorkerEnding> explain_failed_start(const std::string& name, const JobWithPods& job);

// Returns whether some of a Job's `nodes` pods have a node, and some have not.
bool holds_some_nodes(const JobWithPods& job, uint32_t nodes);
// Returns whether the pod with this index has been listed, and has not ended.
bool has_live_pod(const JobWithPods& job, uint32_t index);

}  // namespace onward::kubernetes
