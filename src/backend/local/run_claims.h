#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/units.h"
#include "model/capacity.h"

// What the runs on one host tell each other, so that they can share it. docs/sharing.md has the rules.
namespace onward {

// The CPUs, GPUs and memory that one worker holds.
struct Claim {
  std::string worker;
  Allocation allocation;
  std::string lock;  // The name of the lock that keeps it alive without a coordinator. It may be empty.
};

// The trials that a run would start next, if the other runs held nothing.
struct ClaimRequest {
  ResourceRequest needs;
  Isolation alone = Isolation::no;
  uint32_t count = 1;          // This many trials need the same.
  uint64_t load_each = 0;      // What each would add to Priority::load.
  std::vector<uint32_t> cpus;  // The run can use these CPUs and GPUs.
  std::vector<Gpu> gpus;
};

// A run's place in the line. The lowest goes first.
struct Priority {
  uint64_t load = 0;       // How much of the machine it holds, in millionths.
  Instant since = kNever;  // When it began to wait. It is kNever once the run has had its turn.
  std::string id;          // It is unique to one start of a run, and breaks ties.

  bool operator<(const Priority& other) const {
    return std::tie(load, since, id) < std::tie(other.load, other.since, other.id);
  }
};

// All that one run holds and asks for.
struct RunClaims {
  std::vector<Claim> claims;
  std::optional<ClaimRequest> request;
  Priority priority;
};

// A live run, as the others see it. All of it but the user is that run's own word, and cannot be trusted.
struct LiveRun : RunClaims {
  std::string folder;
  std::string user;
  int pid = 0;                  // Of its coordinator, in that process's own namespace.
  bool has_coordinator = true;  // If it has none, only its trials are left.
  bool shares_limits = false;   // Whether it is in this process's cgroups, and so under the same limits.
  bool is_suspended = false;    // Its coordinator has stopped writing, while its trials hold something.
  std::string scope;            // See sharing_scope().

  std::string_view state() const {
    return !has_coordinator ? "orphaned" : is_suspended ? "suspended" : "active";
  }
};

// The place where the runs of one host publish their claims. It has no mutex, which a suspended run could
// hold for ever. Instead a run publishes a claim first and reads the others' afterwards, so of two runs that
// claim the same device, at least one sees the other and withdraws. Only the coordinator's thread may call
// it.
class ClaimBoard {
 public:
  virtual ~ClaimBoard() = default;

  // Returns this run's Priority::id.
  virtual std::string own_id() const = 0;
  // Replaces this run's entry. Every read that begins after this has returned sees it. Call it at least once
  // a second, or the others take the run to be suspended.
  virtual void publish(const RunClaims& own, Instant now) = 0;
  virtual std::vector<LiveRun> read_others() = 0;
};

}  // namespace onward
