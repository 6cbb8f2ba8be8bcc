#pragma once

#include <array>
#include <compare>
#include <string>

#include "base/process_id.h"
#include "spec/resources.h"

// A pilot is a worker that is a Slurm job.
namespace onward {

// What a job asks of each of its nodes. 0 leaves it to Slurm.
struct Shape {
  uint32_t nodes = 1;
  uint32_t cpus = 0;
  uint32_t gpus = 0;
  uint64_t memory_mib = 0;

  static Shape of(const ResourceRequest& needs);
  std::string describe() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 that an ordering is compared with for a pointer.
  auto operator<=>(const Shape&) const = default;
};

struct Pilot {
  std::string token;   // the job's name, which is journaled before the job exists
  uint64_t terms = 0;  // a hash of the settings and the binary that it was submitted with
  Shape shape;
  std::string folder;  // the run's, as it was then
  uint32_t user = 0;
};

enum class JobEndReason : uint8_t {
  none,
  refused,  // by Slurm, at once or by a limit that waiting cannot lift
  failed_to_start,
  node_failed,
  out_of_memory,
  ended_by_slurm,
  withdrawn,  // while it was queued, and not by us
};

constexpr std::array<std::string_view, 7> kJobEndReasonNames{
    "", "refused", "failed_to_start", "node_failed", "out_of_memory", "ended_by_slurm", "withdrawn"};

// How a worker ended, where its back end knows more than that it did.
struct WorkerEnding {
  JobEndReason fate = JobEndReason::none;
  std::string node;
  std::string words;

  bool empty() const { return fate == JobEndReason::none && words.empty(); }
};

struct WorkerHealth {
  Liveness liveness = Liveness::unknown;
  WorkerEnding ending;
};

}  // namespace onward
