#pragma once

#include <variant>

#include "model/events.h"
#include "spec/command_builder.h"
#include "spec/launch_spec.h"

// What a coordinator and a worker tell each other. Both name an assignment by its ticket.
namespace onward {

struct LaunchSpecOrder {
  uint32_t launch_spec_id = 0;
  std::string directory;
  LaunchSpec launch_spec;
};

struct RunOrder {
  Ticket ticket = 0;
  TrialDef trial;
  uint32_t attempt = 0;
  uint32_t launch_spec_id = 0;
  uint32_t warmup = 0;
  Allocation allocation;
  StepBudget budget;
  std::vector<Checkpoint> checkpoints;  // to resume from the last that is intact
  Duration expected{};                  // how long it may take, for a worker whose time is limited
  bool has_retry = false;               // should it fail
  Rendezvous master;                    // for the other nodes of a trial, from its first
};

// Give back the tickets up to this one that are not yet started, even those whose orders are yet to come.
struct ReleaseOrder {
  Ticket through = 0;
  // From a new coordinator: the last that the journal knows. A worker that has begun a later one must leave.
  std::optional<Ticket> known;
};

// End this ticket's attempt, or give it back.
struct CancelOrder {
  Ticket ticket = 0;
};

// End any attempt, start no other, and exit.
struct LeaveOrder {
  bool force = false;
  bool hurry = false;
};

using Order = std::variant<RunOrder, LaunchSpecOrder, ReleaseOrder, CancelOrder, LeaveOrder>;

struct ArrivedReport {
  WorkerLocation location;
};

struct StartedReport {
  Ticket ticket = 0;
  Timestamp at{};
};

struct WarmedReport {
  Ticket ticket = 0;
};

struct SavedReport {
  Ticket ticket = 0;
  uint32_t number = 0;  // counts the attempt's checkpoints from 1
  Checkpoint checkpoint;
};

struct MarkReport {
  Ticket ticket = 0;
  StepScore mark;
};

struct DamageReport {
  Ticket ticket = 0;
  std::string path;
  std::string how;
};

struct EndedReport {
  Ticket ticket = 0;
  AttemptResult result;
  uint32_t blame_score = 0;  // from one of a trial's other nodes: how likely it is to have begun the failure
};

// No ticket up to this one that has not started ever will.
struct ReleasedReport {
  Ticket through = 0;
};

struct LeavingReport {
  std::string fault;  // why, if the worker cannot go on
};

struct HeartbeatReport {};

using Report = std::variant<StartedReport, EndedReport, SavedReport, MarkReport, DamageReport, WarmedReport,
                            ReleasedReport, LeavingReport, HeartbeatReport, ArrivedReport>;

// What `stop` and `cancel` ask of a run's coordinator.
struct StopRequest {
  uint32_t epoch = 0;  // of the coordinator that is meant, so that a stale request stops no later one
  bool force = false;
};

struct CancelRequest {
  TrialDef trial;
};

using Request = std::variant<StopRequest, CancelRequest>;

// What a coordinator tells `status` that is not in the journal, because it is no fact for long.
struct Waiting {
  TrialId trial{};
  std::string waits_for;

  bool operator==(const Waiting&) const = default;
};

using Notice = std::variant<Waiting>;

}  // namespace onward
