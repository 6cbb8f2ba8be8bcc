#include "analysis/followed_runs.h"

#include <utility>

namespace onward {

std::shared_ptr<RunView> FollowedRun::read(const std::optional<SpecSource>& edited_spec) {
  const std::string text = edited_spec ? edited_spec->text : "";
  if (std::exchange(edited_text_, text) != text) measured_.clear();
  if (!view_ || !view_->refresh()) {
    measured_.clear();
    view_.reset();
    view_ = RunView::to_follow(folder_);
  }
  view_->adopt_keys_of(edited_spec);
  return view_;
}

bool FollowedRun::recall(Row& row) {
  const std::lock_guard lock(mutex_);
  const auto found = measured_.find(row.trial);
  if (found == measured_.end()) return false;
  const Measured& measured = found->second;
  if (measured.status != row.status || measured.attempts != row.attempts) return false;
  row.metrics = measured.metrics;
  row.lists = measured.lists;
  row.feasible = measured.feasible;
  row.has_curves = measured.has_curves;
  row.conditions.throttling = measured.throttling;
  return true;
}

void FollowedRun::add_metrics(const Trial* trial, const AnalysisKeys& keys, Row& row, Warnings& warnings) {
  if (!trial || recall(row)) return;
  Warnings own;
  onward::add_metrics(view_->run(), trial, keys, row, own);
  warnings.add(own);
  // A warning may pass, as when a file from another host has not yet arrived whole.
  if (!trial->is_done() || !own.lines().empty()) return;
  const std::lock_guard lock(mutex_);
  measured_[row.trial] = {row.status,  row.attempts,   row.metrics,
                          row.lists,   row.has_curves, row.conditions.throttling,
                          row.feasible};
}

FollowedRun& FollowedRuns::free_copy_of(const std::string& folder) {
  for (FollowedRun& run : runs_) {
    if (run.folder() == folder && !run.is_in_use()) return run;
  }
  return runs_.emplace_back(folder);
}

}  // namespace onward
