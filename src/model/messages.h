#pragma once

#include <variant>

#include "model/events.h"
#include "spec/command_builder.h"
#include "spec/launch_spec.h"

// The messages that Onward's processes send each other through files. A coordinator sends orders to a worker,
// and the worker answers with reports. Both name an assignment by its ticket.
namespace onward {

// Gives a worker the LaunchSpec that later RunOrders refer to by its id.
struct LaunchSpecOrder {
  uint32_t launch_spec_id = 0;
  std::string directory;  // where trials start
  LaunchSpec launch_spec;
};

// Orders a worker to run one attempt, after those that it has queued.
struct RunOrder {
  Ticket ticket = 0;
  TrialDef trial;
  uint32_t attempt = 0;
  uint32_t launch_spec_id = 0;
  uint32_t warmup = 0;
  Allocation allocation;
  StepBudget budget;
  std::vector<Checkpoint> checkpoints;  // oldest first; it resumes from the newest that is intact
  Duration expected{};                  // its estimated length, for a pilot; 0 if unknown
  bool has_retry = false;               // the trial gets another attempt if this one fails
  bool is_retry = false;  // the attempt before this one ended badly, was lost or was interrupted
  // If the trial's build or service is known to fail, the worker launches nothing and reports this.
  std::optional<AttemptResult> known_failure;
  Rendezvous master;  // where the ranks meet; set only in an order to a follower
};

// Orders a worker to give up the unstarted assignments with tickets up to `through`, including any whose
// orders have yet to arrive.
struct ReleaseOrder {
  Ticket through = 0;
  // A new coordinator sets this to the worker's last ticket in the journal. A worker that has begun a later
  // one, up to `through`, must kill that attempt and leave.
  std::optional<Ticket> known;
};

// Orders a worker to end the attempt with this ticket if it is running, and to release all that are queued.
// It has no effect once a later attempt is running.
struct CancelOrder {
  Ticket ticket = 0;
  Status status = Status::cancelled;  // what the attempt will count as, for its `after` hook
};

// Orders a worker to end any running attempt, start no other, and exit.
struct LeaveOrder {
  bool force = false;          // kill the attempt at once
  bool hurry = false;          // something else will soon kill it, so it has little time to save
  bool preempted = false;      // the cluster is ending its job, and may not have sent it a signal
  WorkerEnding cause;          // the cluster's account of that, which a pod cannot ask for itself
  bool has_lost_node = false;  // another node of its job has ended, so that one will report nothing more
};

// Orders the other pods of a pilot's job to follow the attempt whose files have this prefix.
struct FollowOrder {
  std::string attempt;
};

// Orders a shared job to start one more worker, unless it has done so. It goes to the job's first worker.
struct SlotOrder {
  std::string worker;
};

using Order =
    std::variant<RunOrder, LaunchSpecOrder, ReleaseOrder, CancelOrder, LeaveOrder, SlotOrder, FollowOrder>;

// Reports that a pilot's job has started, and where.
struct ArrivedReport {
  WorkerLocation location;
};

// Reports that an attempt is about to be launched.
struct StartedReport {
  Ticket ticket = 0;
  Timestamp at{};
};

// Reports that an attempt's warm-up runs are over.
struct WarmedReport {
  Ticket ticket = 0;
};

// Reports a checkpoint whose files are synced.
struct SavedReport {
  Ticket ticket = 0;
  uint32_t number = 0;  // counts the attempt's checkpoints from 1
  Checkpoint checkpoint;
};

// Reports the objective's value at a rung of ASHA, or at a checkpoint under PBT.
struct MarkReport {
  Ticket ticket = 0;
  StepScore mark;
};

// Reports that a checkpoint in the RunOrder is damaged, so the attempt does not resume from it.
struct DamageReport {
  Ticket ticket = 0;
  std::string path;
  std::string how;
};

// Reports how an attempt ended.
struct EndedReport {
  Ticket ticket = 0;
  AttemptResult result;
  uint32_t blame_score = 0;  // from a follower: how likely its node is to have caused the failure
};

// Reports that the process of `reuse` has failed to clean up after an attempt that has ended already.
struct TeardownReport {
  TrialId trial{};
  uint32_t attempt = 0;
  std::string evidence;
};

// Reports that no unstarted assignment with a ticket up to `through` will ever start.
struct ReleasedReport {
  Ticket through = 0;
};

// Reports that the worker will start no more attempts.
struct LeavingReport {
  std::string fault;  // the error, if the worker cannot continue
};

// Reports that a worker in a shared job was killed. The job's main process adds it to that worker's reports.
struct KilledReport {
  std::string explanation;
};

// Shows that the worker is alive, to a coordinator that cannot see its process.
struct HeartbeatReport {};

using Report =
    std::variant<StartedReport, EndedReport, SavedReport, MarkReport, DamageReport, WarmedReport,
                 ReleasedReport, LeavingReport, HeartbeatReport, ArrivedReport, TeardownReport, KilledReport>;

// Asks the coordinator to stop the run, for `onward stop`.
struct StopRequest {
  uint32_t epoch = 0;  // of the coordinator that is meant, so that a stale request stops no later one
  bool force = false;
};

// Asks the coordinator to cancel a trial, for `onward cancel`.
struct CancelRequest {
  TrialDef trial;
};

using Request = std::variant<StopRequest, CancelRequest>;

// Tells `onward status` what a pending trial is waiting for. This changes too often to go in the journal.
struct Waiting {
  TrialId trial{};
  std::string waits_for;

  bool operator==(const Waiting&) const = default;
};

using Notice = std::variant<Waiting>;

}  // namespace onward
