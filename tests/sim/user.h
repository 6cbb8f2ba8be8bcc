#pragma once

#include "coverage.h"
#include "run/run_plan.h"
#include "spec_file.h"

namespace onward::sim {

// Returns whether the expression that the user gives to --redo is true of a trial.
bool matches_redo(const PlannedTrial& trial);

// The person who runs the experiment. They edit the spec, choose the flags of `onward run`, and now and then
// stop the run or cancel a trial. The context and the coverage must outlive the object.
class User {
 public:
  User(uint64_t seed, Context& context, Coverage& coverage);

  // Returns whether they have more edits or flags in mind. Some seeds have none at all.
  bool has_changes_left() const { return changes_left_ > 0; }
  // Edits the spec, adds flags to the next start, or does both. Requires has_changes_left().
  void make_change();
  // Drops the flags, since a start has carried them out.
  void on_started() { request_ = {}; }

  SpecSource spec() const { return {.name = "spec.yaml", .text = spec_file_.text()}; }
  const RunRequest& request() const { return request_; }

  // Returns what `onward stop` or `onward cancel` asks of the coordinator of `epoch`, if they run either now.
  std::optional<Request> interrupt(const State& state, uint32_t epoch);
  bool has_cancelled() const { return has_cancelled_; }

 private:
  // Returns true with these odds, and then counts the action.
  bool decides_on(const char* action, size_t odds);

  Context& context_;
  Coverage& coverage_;
  SpecFile spec_file_;
  RunRequest request_;
  size_t changes_left_;
  bool has_cancelled_ = false;
};

}  // namespace onward::sim
