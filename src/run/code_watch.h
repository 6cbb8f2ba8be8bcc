#pragma once

#include <map>

#include "model/event_recorder.h"
#include "run/git_query.h"

namespace onward {

// Notices when the code that trials run changes during a run. It journals each change of the git state, and
// reports a change to a file of `identity.files`. It looks only when it is asked to, and never waits. Only
// the main thread may use it.
class CodeWatch {
 public:
  // The ledger must hold the record of this start, and `scenarios` are those that have work.
  CodeWatch(EventRecorder& recorder, const std::vector<const Scenario*>& scenarios);

  // Takes the identity files as they are now for the right ones, since `setup` may have rewritten them.
  void accept_files();

  // Looks again if the last look is stale. Returns whether a trial may start now, which it may not while git
  // has yet to answer, or once an identity file has changed.
  bool check(Instant now);

  // Whether git has been asked and not yet heard. Call check() until it has, or its answer would go stale.
  bool is_asking() const { return git_.has_value(); }
  // The identity file that has changed, as the spec would name it. Empty if none has.
  const std::string& changed_file() const { return changed_file_; }

 private:
  // The files that one pattern of `identity.files` matches.
  struct Files {
    std::string hash;
    std::map<std::string, uint64_t> stamps;  // of each one's size and time, so that few looks read it
  };

  // Returns a file whose content has changed since the last call, or an empty name.
  std::string update(const std::string& pattern, Files& files) const;
  void check_files(Instant now);
  bool check_git(Instant now);

  EventRecorder& recorder_;
  std::string directory_;
  std::map<std::string, Files> files_;  // by pattern
  std::string changed_file_;
  Instant files_stale_at_{};
  std::optional<GitQuery> git_;
  Instant git_asked_at_{};
  Instant git_stale_at_;
};

}  // namespace onward
