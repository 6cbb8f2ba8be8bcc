#pragma once

#include <memory>
#include <vector>

#include "model/attempt_result.h"
#include "model/capacity.h"
#include "model/checkpoint.h"
#include "model/events.h"

namespace onward {

// A checkpoint that is in the journal. Its further members name the attempt that saved it, as in Attempt.
struct CommittedCheckpoint : Checkpoint {
  TrialId filed_trial{};
  uint32_t filed_number = 0;
  uint32_t worker = 0;
};

using CheckpointPtr = std::shared_ptr<const CommittedCheckpoint>;

// One launch of a trial on a worker, from its assignment to its result.
struct Attempt {
  // The trial id and the attempt number in the names of its files. --keep-results does not change them.
  TrialId filed_trial{};
  uint32_t filed_number = 0;
  uint32_t worker = 0;  // an index into State::workers()
  uint32_t start = 0;   // an index into State::starts()
  uint32_t git = 0;     // an index into State::git_states()
  Retries retries;
  Status status = Status::pending;          // pending while it is assigned but has not started
  bool warming = false;                     // its warm-up runs are not over
  CompactOptional<std::string> own_params;  // empty if they are the trial's; see Trial::params_of()
  std::shared_ptr<const Allocation> held;   // null if it holds no resources; see allocation()
  StepBudget budget;
  CheckpointPtr given;                            // the checkpoint that it was to resume from, or null
  uint32_t saves = 0;                             // how many checkpoints it has committed
  int64_t highest_saved = 0;                      // the highest step among them
  CompactOptional<std::vector<StepScore>> marks;  // its scores for ASHA or PBT, in the order of steps
  CompactOptional<Strings> damage;                // what was wrong with each checkpoint that it had to skip
  AttemptResult result;

  const Allocation& allocation() const;
  // Returns the checkpoint that its work builds on, or null if it trained from step 0.
  const CommittedCheckpoint* resumed_from() const { return result.started_over ? nullptr : given.get(); }
  int64_t start_step() const { return resumed_from() ? given->step : 0; }
  Duration duration_at(Timestamp now) const {
    return status == Status::running ? std::max(Duration(), now - result.started_at) : result.duration();
  }
  // The worker counts too, because a trial that takes the old id of a renamed one has the same numbers.
  bool has_made(const CommittedCheckpoint& save) const {
    return save.filed_trial == filed_trial && save.filed_number == filed_number && save.worker == worker;
  }
  // Returns whether it has saved a checkpoint beyond the one that it resumed from.
  bool has_advanced() const {
    return saves > 0 && !result.started_over && (!given || highest_saved > given->step);
  }
};

// Counts a trial's ended attempts by the retry budget that they use up, since the trial was last reopened.
struct RetryCounts {
  uint32_t failures = 0;
  uint32_t ooms = 0;
  uint32_t fresh_starts = 0;  // attempts that ignored their checkpoint
  // The remaining counts restart from 0 at each attempt that saves a new checkpoint.
  uint32_t losses = 0;    // see is_loss()
  uint32_t faults = 0;    // see is_fault()
  uint32_t cuts = 0;      // attempts that a job's time limit ended
  uint32_t attempts = 0;  // of any kind
};

// What the objective, ASHA or PBT has decided about a trial.
struct TuningState {
  std::optional<Scored> score;
  std::optional<Halted> halt;  // cleared when the open attempt ends
  int64_t ranked_at = 0;       // the step at which PBT last ranked it
  std::string params;          // its current parameters, if PBT has changed them
  // New parameters from PBT, and the donor's checkpoint, which is null if there is no donor.
  struct Clone {
    std::string params;
    CheckpointPtr from;
  };
  std::optional<Clone> clone;  // takes effect when the open attempt ends
};

// One repeat of one cell, with its attempts and checkpoints. Only State changes it.
struct Trial {
  TrialDef def;
  Status status = Status::pending;
  bool cancelling = false;   // it will be cancelled when its open attempt ends
  uint32_t superseded = 0;   // how many attempts came before the last --redo
  uint32_t reopened_at = 0;  // how many attempts came before it was last reopened
  // Why it was skipped or cancelled, if no attempt gave it its status.
  CompactOptional<std::string> reason;
  uint32_t decided_at_start = 0;  // when `reason` was set, as an index into State::starts()
  std::vector<Attempt> attempts;
  std::vector<CheckpointPtr> checkpoints;  // oldest first
  int64_t extended_to = 0;             // the new `steps`, from an Extended event until the next attempt ends
  std::unique_ptr<TuningState> tuned;  // null until something is decided; see tuning()

  const TuningState& tuning() const;
  // Returns the parameters for its next attempt, which differ from `def` only under PBT.
  const std::string& present_params() const { return tuning().params.empty() ? def.params : tuning().params; }
  TrialDef present_def() const { return def.with_params(present_params()); }
  // Returns the parameters that one of its attempts ran with.
  const std::string& params_of(const Attempt& attempt) const {
    return attempt.own_params.empty() ? def.params : *attempt.own_params;
  }
  // Returns the line that best explains its status.
  const std::string& evidence() const;
  // Returns whether it has an open attempt, which is queued on a worker or running.
  bool is_assigned() const;
  bool is_skipped_by_rule() const { return status == Status::skipped && !reason.empty(); }
  // Returns whether it is finished for good. A skip by a rule is not, because each start decides it again.
  bool is_done() const { return is_finished(status) && !is_skipped_by_rule(); }
  // Returns how many of its attempts have started.
  size_t launches() const;
  RetryCounts retry_counts() const;
  // Returns the latest attempt that started, or null if there is none since the last --redo.
  const Attempt* latest() const;
  // Returns whether the latest attempt's mark at `step` still counts. Marks beyond a lost rung do not.
  bool has_mark_at(int64_t step) const {
    return latest() && !latest()->marks.empty() && latest()->marks->back().step >= step;
  }
  // Returns whether the open attempt has lost at a rung of ASHA.
  bool has_lost_at_rung() const { return tuning().halt && tuning().halt->rung > 0; }
};

}  // namespace onward
