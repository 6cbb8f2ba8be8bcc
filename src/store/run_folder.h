#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/state.h"
#include "store/journal_reader.h"
#include "store/worker_watch.h"

namespace onward {

// A run as it stands on disk, for whoever reads or resumes it.
class RunFolder {
 public:
  // Replays the journal. A folder that holds none is a run in which nothing has happened.
  RunFolder(os::FileSystem& files, std::string root);

  os::FileSystem& files() const { return files_; }
  const std::string& name() const { return name_; }  // its path, for people
  const RunLayout& layout() const { return layout_; }
  const JournalEnd& journal_end() const { return journal_.end(); }
  EventRecorder& recorder() { return recorder_; }
  const State& state() const { return recorder_.state(); }

  // Reads what has been added to the journal. Only before the first collect(), whose events it may repeat.
  void catch_up();

  // Adds to the ledger what workers have reported beyond the journal. Returns their faults.
  std::map<std::string, std::string> collect(const WorkerWatch::Probe& probe, Instant now);

  // It changes for as long as the run's owner lives.
  std::string heartbeat() const { return files_.read_all(layout_.heartbeat()).value_or(""); }

  AttemptFiles files_of(const Attempt& attempt) const;
  // Version 0.1.0 took the length of an attempt's metrics before its `after` hook, which may add to them.
  bool may_hooks_have_added_metrics(const Attempt& attempt) const;

 private:
  os::FileSystem& files_;
  RunLayout layout_;
  std::string name_ = layout_.name();
  JournalReader journal_;
  WorkerWatch workers_;
  EventRecorder recorder_;
};

// Throws unless `folder` is a run, or a place where one can start without disturbing a user's files. Such a
// place is missing, is empty, or holds only what the trials of a deleted run have written since the deletion.
void check_usable_as_run(os::FileSystem& files, const std::string& folder);

}  // namespace onward
