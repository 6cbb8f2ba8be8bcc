#pragma once

#include <memory>
#include <vector>

#include "model/attempt_result.h"
#include "model/capacity.h"
#include "model/checkpoint.h"
#include "model/events.h"

namespace onward {

// A committed checkpoint, and the attempt that made it.
struct CommittedCheckpoint : Checkpoint {
  TrialId filed_trial{};
  uint32_t filed_number = 0;
};

using CheckpointPtr = std::shared_ptr<const CommittedCheckpoint>;

struct Attempt {
  // Its files are named by these two, which outlast a change of the trial's identity.
  TrialId filed_trial{};
  uint32_t filed_number = 0;
  uint32_t worker = 0;  // in State::workers
  uint32_t start = 0;   // in State::starts
  uint32_t git = 0;     // in State::git_states
  Retries retries;
  Status status = Status::pending;  // pending: assigned, but not yet started
  bool warming = false;
  CompactOptional<std::string> own_params;  // see Trial::params_of
  std::shared_ptr<const Allocation> held;   // null for the many that hold nothing
  StepBudget budget;
  CheckpointPtr given;        // to resume from
  uint32_t saves = 0;         // how many it has committed
  int64_t highest_saved = 0;  // their highest step
  CompactOptional<std::vector<StepScore>> marks;
  CompactOptional<Strings> damage;  // what was wrong with the checkpoints that it could not be given
  AttemptResult result;

  const Allocation& allocation() const;
  // The checkpoint that its work builds on.
  const CommittedCheckpoint* resumed_from() const { return result.started_over ? nullptr : given.get(); }
  int64_t start_step() const { return resumed_from() ? given->step : 0; }
  Duration duration_at(Timestamp now) const {
    return status == Status::running ? std::max(Duration(), now - result.started_at) : result.duration();
  }
  bool has_advanced() const {
    return saves > 0 && !result.started_over && (!given || highest_saved > given->step);
  }
};

// How much of each budget a trial has spent since it was last reopened.
struct RetryCounts {
  uint32_t failures = 0;
  uint32_t ooms = 0;
  uint32_t fresh_starts = 0;  // despite a checkpoint
  // These count only since its last new checkpoint.
  uint32_t losses = 0;
  uint32_t faults = 0;
  uint32_t cuts = 0;  // by a time limit
  uint32_t attempts = 0;
};

// What a search or a scheduler has decided about a trial. Most trials have none.
struct TuningState {
  std::optional<Scored> score;
  std::optional<Halted> halt;  // until the attempt in hand ends
  int64_t ranked_at = 0;
  std::string params;  // its present ones, if PBT has changed them
  struct Clone {
    std::string params;
    CheckpointPtr from;
  };
  std::optional<Clone> clone;  // takes effect when the attempt in hand ends
};

struct Trial {
  TrialDef def;
  Status status = Status::pending;
  bool cancelling = false;
  uint32_t superseded = 0;   // attempts from before the last --redo
  uint32_t reopened_at = 0;  // attempts from before that, or from before the last --retry
  CompactOptional<std::string>
      reason;  // for a status that no attempt gave, which was decided at this one of State::starts
  uint32_t decided_at_start = 0;
  std::vector<Attempt> attempts;
  std::vector<CheckpointPtr> checkpoints;  // the newest last
  int64_t extended_to = 0;
  std::unique_ptr<TuningState> tuned;

  const TuningState& tuning() const;
  const std::string& present_params() const { return tuning().params.empty() ? def.params : tuning().params; }
  TrialDef present_def() const { return def.with_params(present_params()); }
  const std::string& params_of(const Attempt& attempt) const {
    return attempt.own_params.empty() ? def.params : *attempt.own_params;
  }
  // The line that best explains its status.
  const std::string& evidence() const;
  bool is_assigned() const;
  bool is_skipped_by_rule() const { return status == Status::skipped && !reason.empty(); }
  // Finished for good, unlike a skip, which is decided afresh at every start.
  bool is_done() const { return is_finished(status) && !is_skipped_by_rule(); }
  size_t launches() const;
  RetryCounts retry_counts() const;  // of the attempts that have ended
  // The latest attempt that started, unless --redo has superseded it.
  const Attempt* latest() const;
  // Returns whether the latest attempt's mark at `step` still counts. Marks beyond a lost rung do not.
  bool has_mark_at(int64_t step) const {
    return latest() && !latest()->marks.empty() && latest()->marks->back().step >= step;
  }
  // Returns whether the open attempt has lost at a rung of ASHA.
  bool has_lost_at_rung() const { return tuning().halt && tuning().halt->rung > 0; }
};

}  // namespace onward
