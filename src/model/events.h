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

// The events that a run's journal holds. They record decisions as well as facts, so that replaying them needs
// no scheduling or tuning policy. A trial's open attempt is one that is assigned and has not ended.
namespace onward {

// Defines a trial: one repeat of one cell of a scenario.
struct TrialDef {
  TrialId id{};
  std::string scenario;
  std::string params;  // a JSON object; see pack_params()
  uint32_t repeat = 0;

  TrialDef with_params(const std::string& other) const { return {id, scenario, other, repeat}; }
};

// Event: the run uses this spec from now on. It is written only if the spec differs from the one before.
struct SpecRecorded {
  SpecSource source;
};

// Describes the host that a coordinator runs on.
struct Machine {
  std::string host;
  std::string kernel;
  std::string cpu_model;
  uint32_t cpus = 0;
  uint64_t memory_bytes = 0;
  std::string accelerator_model;
};

// The state of the git repository in which trials start. All of it is absent outside one.
struct GitState {
  std::optional<std::string> git_commit;
  std::optional<bool> git_dirty;
  std::string git_diff;   // names the saved diff of a dirty tree; empty if none was saved
  uint32_t snapshot = 0;  // the number of the copy that trials run from; 0 for none

  bool operator==(const GitState&) const = default;
  // Returns the short commit id for messages, or an empty string outside a repository.
  std::string describe_commit() const {
    if (!git_commit) return "";
    return git_commit->substr(0, 10) + (git_dirty == true ? " with changes" : "") +
           (snapshot > 0 ? " (snapshot " + std::to_string(snapshot) + ")" : "");
  }
};

// The folder in which the trials of one entry of `revisions` run, and the code that it holds.
struct Checkout : GitState {
  std::string revision;   // as the spec names it
  std::string root;       // Revisions with the same code share it.
  std::string directory;  // where its trials start, which stands for the spec's folder
};

// Event: `onward run` has started or resumed the run, under the latest SpecRecorded.
struct RunStarted : GitState {
  Timestamp at{};
  std::string version;    // of Onward
  std::string directory;  // where trials start
  Strings scenarios;      // those named on the command line
  Machine machine;
  Capacity capacity;
  std::string snapshot_of;  // the root of the repository, if trials run from copies of it
  std::vector<Checkout> checkouts;

  // Returns the checkout of a trial with these parameters, or null if the spec has no `revisions`.
  const Checkout* checkout_for(const Fields& params) const;
  // Returns a scenario's LaunchSpec with the folders of this start, and of the checkout if there is one.
  LaunchSpec with_folders(LaunchSpec launch_spec, const Checkout* checkout) const;
};

// Event: the repository's commit or dirty state has changed. Attempts assigned from now on run this code.
struct GitChanged : GitState {
  Timestamp at{};
};

// Event: the coordinator has finished, and no longer owns the run. Trials may still be left to run.
struct RunEnded {
  Timestamp at{};
  int exit_code = 0;
};

// The process of a worker, and the hardware that it runs on.
struct WorkerLocation {
  ProcessId process;
  std::string accelerator_model;
  std::string job;        // the id of the cluster's job; empty for a local worker
  std::string node;       // the cluster's name for the host; empty for a local worker
  std::vector<Gpu> gpus;  // those of a pilot's job
  // What a shared job has for its trials. It lists no CPUs unless the job is confined to its own.
  std::optional<Capacity> capacity;

  const std::string& host() const { return node.empty() ? process.host : node; }
};

// Event: a local worker was started, or a pilot's job is about to be submitted. A pilot's location
// stays empty until WorkerArrived.
struct WorkerAdded : WorkerLocation {
  std::string worker;  // its name, which is unique in the run
  std::optional<Pilot> pilot;
  std::string folder;  // the run folder that a local worker serves
  std::string backend;

  // Runs of version 0.1.0 do not name the back end, and had only these two.
  std::string_view backend_name() const {
    return !backend.empty() ? std::string_view(backend) : pilot ? "slurm" : "local";
  }
  Pilot as_pilot() const { return pilot.value_or(Pilot()); }
  // Returns whether this is a pilot that has not started.
  bool is_queued() const { return pilot && process.pid == 0; }
  // Returns whether this is a pilot in a job that was submitted for another.
  bool has_joined() const { return pilot && !pilot->joins.empty(); }
};

// Event: a pilot's job has started, at this location.
struct WorkerArrived {
  std::string worker;
  WorkerLocation location;
};

// Event: a worker will start no more attempts, though it may still be running one.
struct WorkerLeaving {
  std::string worker;
};

// Event: a worker has exited, or is presumed dead. Its attempts must have been ended or released before.
struct WorkerGone {
  std::string worker;
  bool died = false;  // it had not reported that it was leaving, or it still had an assignment
  WorkerEnding ending;
};

// A ticket names one assignment in a worker's orders and reports. Tickets increase, and each epoch has its
// own range. So a report that is read twice, or that answers a replaced coordinator, is never taken for that
// of another assignment.
using Ticket = uint64_t;
constexpr Ticket kTicketsPerEpoch = 1'000'000'000;

// Event: the trial's next attempt is given to a worker. It may wait in that worker's queue before it starts.
struct Assigned {
  TrialDef trial;
  uint32_t attempt = 0;  // counted from 1
  std::string worker;
  Retries retries;      // stored here, so that the outcome can be judged without the spec
  uint32_t warmup = 0;  // how many warm-up runs come first
  Allocation allocation;
  StepBudget budget;
  Ticket ticket = 0;
};

// Event: the worker has begun the open attempt. It is omitted if the attempt's end was read at the same time.
struct Started {
  TrialId trial{};
  Timestamp at{};
};

// Event: the open attempt has finished its warm-up runs.
struct Warmed {
  TrialId trial{};
};

// Event: the open attempt has saved a checkpoint. This commits it, since only a checkpoint in the journal is
// ever resumed from.
struct Saved {
  TrialId trial{};
  Checkpoint checkpoint;
};

// Event: the trial no longer has the checkpoint at `path`. Its files are deleted once no trial has it, unless
// it is damaged.
struct Discarded {
  TrialId trial{};
  std::string path;
  std::string damaged;  // what was wrong, if a worker found it damaged before a resume
};

// Event: `steps` was raised beyond the step at which the trial ended or will end, so it runs on.
struct Extended {
  TrialId trial{};
  int64_t steps = 0;
};

// Event: a sampler has drawn a point for a study, which is the search in one cell of a matrix. It replaces
// any earlier point with the same index.
struct Suggested {
  uint64_t study = 0;  // see study_of()
  uint32_t index = 0;
  uint64_t space = 0;            // the Search::fingerprint of the space that it was drawn from
  std::string drawn = "{}";      // see pack_params(); "{}" if the space has no new point left
  std::string constants = "{}";  // the values to use for parameters that join the space later
};

// Event: a scenario's search has ended, and these of its cells get the repeats of `confirm`. It replaces any
// earlier list.
struct Shortlisted {
  std::string scenario;
  uint64_t basis = 0;  // a hash of the settings under which the list holds
  std::vector<uint64_t> cells;
};

// Event: a cell gets this further trial. Either its mean is not yet as precise as `repeat` asks, or it must
// keep up with the same cell of another revision.
struct RepeatAdded {
  TrialDef trial;
  double margin = 0;  // half the interval's width as a share of the mean; 0 if there was no interval
};

// Event: the open attempt has reported the objective at a rung of ASHA, or at a checkpoint under PBT.
struct Marked {
  TrialId trial{};
  StepScore mark;
};

// Event: ASHA or PBT has decided to end the open attempt, as `stopped` or as `paused`.
struct Halted {
  TrialId trial{};
  Status status = Status::stopped;
  std::string reason;
  int64_t rung = 0;  // the step of the ASHA rung at which it lost; 0 for any other reason
};

// Event: a finished trial was judged by the objective, which can change its status, as to `diverged`. It is
// judged again when the objective's definition changes.
struct Scored {
  TrialId trial{};
  uint64_t by = 0;  // the AnalysisKeys::fingerprint of that definition; 0 for none
  std::optional<double> value;
  Status status = Status::ok;
  std::string evidence;
  // As in Halted, for an attempt that ended before ASHA's verdict. The attempt then counts as `stopped` too.
  int64_t rung = 0;
  // Only an `ok` trial has these two.
  std::vector<double> other_values;  // of the objectives after the first
  std::vector<double> excesses;      // see Constraint::excess
};

// Event: PBT has compared a member with the rest of its population.
struct Ranked {
  TrialId trial{};
  int64_t step = 0;    // the member's step at that time
  int64_t due_at = 0;  // the step at which this ranking was due
  int64_t since = 0;   // the step of its previous ranking
};

// Event: a PBT member will continue with new `params`, from the checkpoint of `donor` at `path`. With no
// donor, it continues from its own checkpoint.
struct Exploited {
  TrialId trial{};
  std::string params;
  std::optional<TrialId> donor;
  std::string path;
};

// Event: the open attempt is withdrawn before it started, and its number is free again.
struct Released {
  TrialId trial{};
};

// Event: the open attempt has ended.
struct Ended {
  TrialId trial{};
  uint32_t attempt = 0;
  Status status = Status::ok;        // the attempt's
  Status trial_status = Status::ok;  // the trial's; pending if it gets another attempt
  AttemptResult result;
  std::vector<Gpu> faulty_gpus;  // not used again by this coordinator
};

// Event: the process of `reuse` has failed to clean up after an attempt that had ended well. That attempt and
// its trial have now failed.
struct TeardownFailed {
  TrialId trial{};
  Status was = Status::ok;  // the trial's status until now
  std::string evidence;
};

// Event: a trial is not run, because of a rule such as `skip_if` or because it cannot fit. Each start decides
// this again.
struct Skipped {
  TrialDef trial;
  std::string reason;
  std::optional<TrialId> because_of;  // a smaller cell that ran out of memory
};

// Event: a user has cancelled a trial. If it has an open attempt, this takes effect when that ends.
struct Cancelled {
  TrialDef trial;
};

// Event: a trial is pending again, after --retry or --redo, or because a skip no longer applies.
struct Reopened {
  TrialId trial{};
  bool from_scratch = false;  // for --redo: its checkpoints and earlier attempts no longer count
};

// Event: --keep-results has given the trial whose id `was` a new definition, with all its attempts and
// checkpoints.
struct Kept {
  TrialDef trial;
  TrialId was{};
};

using Event = std::variant<Assigned, Ended, Started, Saved, Discarded, Extended, Suggested, Marked, Halted,
                           Scored, Ranked, Exploited, Warmed, Released, Skipped, Cancelled, Reopened, Kept,
                           WorkerAdded, WorkerArrived, WorkerLeaving, WorkerGone, SpecRecorded, RunStarted,
                           GitChanged, RunEnded, TeardownFailed, Shortlisted, RepeatAdded>;

}  // namespace onward
