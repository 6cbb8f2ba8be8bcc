#pragma once

#include <array>
#include <compare>
#include <string>

#include "base/process_id.h"
#include "spec/resources.h"

// A pilot is a worker that runs as a cluster's job, and takes one trial after another until its time is up.
// A shared job has several such workers, one in each slot.
namespace onward {

// How many trials one job runs side by side.
struct Slots {
  uint32_t count = 1;
  bool whole_node = false;  // The job takes a node, and runs as many as fit. `count` then means nothing.

  bool is_shared() const { return count > 1 || whole_node; }
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 that an ordering is compared with for a pointer.
  auto operator<=>(const Slots&) const = default;
};

// The size of a job: its number of nodes, and what it requests on each. A 0 leaves the choice to the cluster.
struct Shape {
  uint32_t nodes = 1;
  uint32_t cpus = 0;
  uint32_t gpus = 0;
  uint64_t memory_mib = 0;
  Slots slots;
  uint32_t cpu_shares = 0;  // A pod has this in place of `cpus`, because it can ask for a fraction.

  // Returns the smallest shape that can fill its slots with trials of these needs. A whole node must hold at
  // least one. A trial on several nodes shares no job.
  static Shape of(const ResourceRequest& needs, Slots slots = {});
  // Returns the shape of the pods for one trial. They ask for no CPUs that the trial has not declared.
  static Shape of_pods(const ResourceRequest& needs);
  // Returns a phrase such as "2 nodes with 4 GPUs".
  std::string describe() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 that an ordering is compared with for a pointer.
  auto operator<=>(const Shape&) const = default;
};

// What is recorded about a pilot's job before it is submitted, so that a later coordinator can find it.
struct Pilot {
  std::string token;   // the job's name in the cluster
  uint64_t terms = 0;  // a hash of the settings and the binary that it was submitted with
  Shape shape;
  std::string folder;  // the path of the run folder at that time
  uint32_t user = 0;   // the user id that submitted it
  // The worker that the job was submitted for, if this one was added to that job later. The two share all the
  // fields above.
  std::string joins;
  // Where a Kubernetes Job is. Each is empty if kubectl chose it, as inside a pod.
  std::string context;
  std::string namespace_name;
  std::string image;  // that of its pods
};

// Why a pilot's job ended, if the worker did not end it.
enum class JobEndReason : uint8_t {
  none,
  refused,  // The cluster rejected it, or holds it under a limit that waiting cannot lift.
  failed_to_start,
  node_failed,
  out_of_memory,
  ended_by_slurm,
  withdrawn,  // Someone other than Onward cancelled it while it was queued.
  ended_by_kubernetes,
  over_limit,  // Its pod has passed its own deadline, or its own limit on storage.
};

constexpr std::array<std::string_view, 9> kJobEndReasonNames{"",
                                                             "refused",
                                                             "failed_to_start",
                                                             "node_failed",
                                                             "out_of_memory",
                                                             "ended_by_slurm",
                                                             "withdrawn",
                                                             "ended_by_kubernetes",
                                                             "over_limit"};

// How a worker ended, as far as its back end knows.
struct WorkerEnding {
  JobEndReason reason = JobEndReason::none;
  std::string node;         // the node that the job ran on, if known
  std::string explanation;  // for the user

  bool empty() const { return reason == JobEndReason::none && explanation.empty(); }
};

// The answer to a probe of a worker: whether it is alive, and if not, how it ended.
struct WorkerHealth {
  Liveness liveness = Liveness::unknown;
  WorkerEnding ending;
};

}  // namespace onward
