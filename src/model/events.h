#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/process_id.h"
#include "base/status.h"
#include "base/trial_id.h"
#include "model/attempt_result.h"
#include "model/capacity.h"
#include "model/checkpoint.h"
#include "model/pilot.h"
#include "spec/spec.h"

// What the journal holds. Events carry decisions as well as facts, so that a replay runs no policy.
namespace onward {

struct TrialDef {
  TrialId id{};
  std::string scenario;
  std::string params;  // see pack_params
  uint32_t repeat = 0;

  TrialDef with_params(const std::string& other) const { return {id, scenario, other, repeat}; }
};

// Written only when it differs from the one before.
struct SpecRecorded {
  SpecSource source;
};

struct Machine {
  std::string host;
  std::string kernel;
  std::string cpu_model;
  uint32_t cpus = 0;
  uint64_t memory_bytes = 0;
  std::string accelerator_model;
};

// The state of the git repository in which trials start. Both fields are absent outside one.
struct GitState {
  std::optional<std::string> git_commit;
  std::optional<bool> git_dirty;

  bool operator==(const GitState&) const = default;
  // Empty outside a repository.
  std::string describe_commit() const {
    return git_commit ? git_commit->substr(0, 10) + (git_dirty == true ? " with changes" : "") : "";
  }
};

struct RunStarted : GitState {
  Timestamp at{};
  std::string version;
  std::string directory;  // where trials start
  Strings scenarios;      // those named on the command line
  Machine machine;
  Capacity capacity;
};

// Attempts that are assigned from here on run this code.
struct GitChanged : GitState {
  Timestamp at{};
};

// A coordinator's last record.
struct RunEnded {
  Timestamp at{};
  int exit_code = 0;
};

// Where a worker runs.
struct WorkerLocation {
  ProcessId process;
  std::string accelerator_model;
  std::string job;  // these two are Slurm's
  std::string node;
  std::vector<Gpu> gpus;  // a pilot's

  const std::string& host() const { return node.empty() ? process.host : node; }
};

// A pilot's site is empty until it arrives.
struct WorkerAdded : WorkerLocation {
  std::string worker;
  std::optional<Pilot> pilot;
  std::string folder;  // the run folder that a local worker serves

  Pilot as_pilot() const { return pilot.value_or(Pilot()); }
  bool is_queued() const { return pilot && process.pid == 0; }
};

struct WorkerArrived {
  std::string worker;
  WorkerLocation location;
};

// It will start nothing more.
struct WorkerLeaving {
  std::string worker;
};

struct WorkerGone {
  std::string worker;
  bool died = false;  // without saying that it was leaving, or with an attempt in hand
  WorkerEnding ending;
};

// Tickets rise, and each coordinator has a range of its own. So neither a report that is read again, nor one
// of what a zombie has ordered, can be taken for news of another assignment.
using Ticket = uint64_t;
constexpr Ticket kTicketsPerEpoch = 1'000'000'000;

struct Assigned {
  TrialDef trial;
  uint32_t attempt = 0;
  std::string worker;
  Retries retries;  // so that whoever collects the outcome needs no spec
  uint32_t warmup = 0;
  Allocation allocation;
  StepBudget budget;
  Ticket ticket = 0;
};

// Left out for an attempt that had already ended when it was first heard of.
struct Started {
  TrialId trial{};
  Timestamp at{};
};

struct Warmed {
  TrialId trial{};
};

// The commit of a checkpoint: only what is in the journal is ever resumed from.
struct Saved {
  TrialId trial{};
  Checkpoint checkpoint;
};

// The trial no longer has this checkpoint. Its files go once no trial has it, unless it is `damaged`.
struct Discarded {
  TrialId trial{};
  std::string path;
  std::string damaged;  // how, if its worker found it so before a restore
};

// `steps` has been raised past where the trial ended, or will end.
struct Extended {
  TrialId trial{};
  int64_t steps = 0;
};

// A point of a search, for one cell of its matrix. It replaces any of the same index.
struct Suggested {
  uint64_t study = 0;  // see study_of
  uint32_t index = 0;
  uint64_t space = 0;            // Search::fingerprint
  std::string drawn = "{}";      // see pack_params; empty if no new point is left
  std::string constants = "{}";  // for a parameter that joins the space later
};

// The objective's value at a rung of ASHA, or at a checkpoint under PBT.
struct Marked {
  TrialId trial{};
  StepScore mark;
};

// The attempt in hand is to be ended, as `stopped` or as `paused`.
struct Halted {
  TrialId trial{};
  Status status = Status::stopped;
  std::string reason;
  int64_t rung = 0;  // the step of the ASHA rung at which it lost; 0 for any other reason
};

// A finished trial, judged by the objective. It is judged again when the objective's definition changes.
struct Scored {
  TrialId trial{};
  uint64_t by = 0;  // AnalysisKeys::fingerprint
  std::optional<double> value;
  Status status = Status::ok;
  std::string evidence;
  // As in Halted, for an attempt that ended before ASHA's verdict. The attempt then counts as `stopped` too.
  int64_t rung = 0;
};

// A member of a population has been compared with the others at this step.
struct Ranked {
  TrialId trial{};
  int64_t step = 0;
  int64_t due_at = 0;
  int64_t since = 0;
};

// A member goes on with these parameters, from a donor's checkpoint; or with no donor, from its own.
struct Exploited {
  TrialId trial{};
  std::string params;
  std::optional<TrialId> donor;
  std::string path;
};

// The assignment is withdrawn, as if it had never been made.
struct Released {
  TrialId trial{};
};

struct Ended {
  TrialId trial{};
  uint32_t attempt = 0;
  Status status = Status::ok;
  Status trial_status = Status::ok;  // pending if the trial goes again
  AttemptResult result;
  std::vector<Gpu> faulty_gpus;  // out of use for the rest of this start
};

struct Skipped {
  TrialDef trial;
  std::string reason;
  std::optional<TrialId> because_of;  // a smaller cell that ran out of memory
};

// Takes effect at once, or when the attempt in hand ends.
struct Cancelled {
  TrialDef trial;
};

struct Reopened {
  TrialId trial{};
  bool from_scratch = false;
};

// A trial that is finished, running or has a checkpoint takes a new identity, by --keep-results.
struct Kept {
  TrialDef trial;
  TrialId was{};
};

using Event =
    std::variant<Assigned, Ended, Started, Saved, Discarded, Extended, Suggested, Marked, Halted, Scored,
                 Ranked, Exploited, Warmed, Released, Skipped, Cancelled, Reopened, Kept, WorkerAdded,
                 WorkerArrived, WorkerLeaving, WorkerGone, SpecRecorded, RunStarted, GitChanged, RunEnded>;

}  // namespace onward
