#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "analysis/run_view.h"

namespace onward {

// A run that is read again and again, with the metrics of the trials that have finished.
class FollowedRun {
 public:
  explicit FollowedRun(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }
  // Returns whether the last result of read() is still held somewhere.
  bool is_in_use() const { return view_.use_count() > 1; }
  // Brings the view up to date, and returns it. It must not be in use.
  std::shared_ptr<RunView> read(const std::optional<SpecSource>& edited_spec);
  // Does what onward::add_metrics does, but reads a finished trial's files only once. Several threads may
  // call it at once.
  void add_metrics(const Trial* trial, const AnalysisKeys& keys, Row& row, Warnings& warnings);

 private:
  // What add_metrics has given a row, and the status and number of attempts that the row had then.
  struct Measured {
    Status status;
    uint64_t attempts;
    Fields metrics;
    std::vector<SampleList> lists;
    bool has_curves;
    Strings throttling;
    std::optional<bool> feasible;
  };

  bool recall(Row& row);

  std::string folder_;
  std::shared_ptr<RunView> view_;
  std::string edited_text_;
  std::mutex mutex_;
  std::unordered_map<TrialId, Measured> measured_;
};

// Keeps runs open from one Dataset to the next, so that each reads only what is new. While one dataset is
// shown the next is being read, so there are usually two copies of a run, which take turns. It is not
// thread-safe.
class FollowedRuns {
 public:
  // Returns a copy of the run that is not in use.
  FollowedRun& free_copy_of(const std::string& folder);

 private:
  std::deque<FollowedRun> runs_;
};

}  // namespace onward
