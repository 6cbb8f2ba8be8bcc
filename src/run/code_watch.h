#pragma once

#include <map>
#include <set>

#include "model/event_recorder.h"
#include "run/git_query.h"
#include "spec/repository.h"

namespace onward {

// Detects that the code which trials run has changed during a run. It records each change of the git state,
// and reports a change to a file of `identity.files`, or to the code under `identity.git`. It looks only when
// it is asked to, and spaces its looks so that they cost little. The recorder must outlive it, and only the
// main thread may use it.
class CodeWatch {
 public:
  // The recorder must hold the record of this start, and `scenarios` are those that have work.
  CodeWatch(EventRecorder& recorder, RunLayout layout, const std::vector<const Scenario*>& scenarios);

  // Takes the identity files as they are now for the right ones, since `setup` may have rewritten them.
  // Returns one file for each pattern whose content has changed.
  Strings accept_files();

  // Looks again if the last look is stale, and never waits. Returns whether a trial may start now, which it
  // may not while git has yet to answer, or once an identity file has changed.
  bool check(Instant now);
  // Does the same for the identity files alone.
  void check_files(Instant now);
  // Takes a last look when the run ends, and waits for git.
  void check_at_end();
  // Must be told of each attempt that ends.
  void on_end(TrialId trial);

  // Returns whether git has been asked and has not answered. Call check() until it has, or the answer goes
  // stale.
  bool is_asking() const { return git_.has_value(); }
  // Returns the identity file that has changed, as the spec would name it. It is empty if none has.
  const std::string& changed_file() const { return changed_file_; }
  // This stands for that file if the commit or the diff of `identity.git` has changed.
  static constexpr std::string_view kWholeTree = "the git working tree";
  // Returns the trials that ran between the last look before that change and the look that found it.
  const std::set<TrialId>& exposed_trials() const { return exposed_; }

 private:
  // The files that one pattern of `identity.files` matches.
  struct Files {
    std::string hash;
    std::map<std::string, uint64_t> stamps;  // A hash of each one's size and time, so that few looks read it.
  };

  // Returns a file whose content has changed since the last call, or an empty name.
  std::string update(const std::string& pattern, Files& files) const;
  bool has_identity() const { return !files_.empty() || repository_; }
  bool check_git(Instant now);
  void record_git(GitQuery& query);

  EventRecorder& recorder_;
  RunLayout layout_;
  std::string directory_;
  std::map<std::string, Files> files_;    // The key is the pattern.
  std::optional<Repository> repository_;  // It is set if `identity.git` is to be watched,
  std::string version_;                   // and this is the code that it must keep.
  std::string changed_file_;
  std::set<TrialId> exposed_;
  uint32_t diffs_left_ =
      100;  // A trial that keeps changing a tracked file must not fill the disk with diffs.
  bool has_ended_since_git_ = false;
  Instant files_stale_at_{};
  std::optional<GitQuery> git_;
  Instant git_asked_at_{};
  Instant git_stale_at_;
};

}  // namespace onward
