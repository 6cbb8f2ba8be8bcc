#pragma once

#include <deque>

#include "core/messages.h"
#include "core/selection.h"
#include "core/study.h"

namespace onward {

// A selection's trials as jobs, in launch order; and then those that its searches draw from the results.
class SelectedJobs final : public JobSource {
 public:
  SelectedJobs(const Selection& selection, Ledger& ledger);

  bool exhausted() const override { return cursor_.at_end() && repeats_left_ == 0 && studies_.empty(); }
  std::optional<TrialId> advance() override;
  Job job() const override;
  std::optional<Skip> skip() const override { return skips_.judge(*found_.cell, found_.repeat); }
  bool learn_from(const Trial& finished) override;
  std::optional<Skip> reconsider(const Job& job) const override { return skips_.judge_by_oom(job.trial); }
  bool learns_from_results() const override { return cursor_.at_end() && repeats_left_ == 0; }
  void update(Job& job) const override;

  // What each Job::recipe_id stands for.
  std::vector<RecipeOrder> recipes(const std::string& directory) const;

 private:
  std::optional<PlannedTrial> draw();

  const Selection& selection_;
  Ledger& ledger_;
  TrialCursor cursor_;
  Skips skips_;
  PlannedTrial found_;
  std::deque<Study> studies_;  // that have more to draw, in turn
  Cell drawn_;
  uint32_t repeats_left_ = 0;
};

}  // namespace onward
