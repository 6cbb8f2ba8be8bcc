#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/state.h"
#include "store/journal_reader.h"
#include "store/worker_watch.h"

namespace onward {

// Loads the State of a run from its folder, for a command that reads or resumes it: first from the journal,
// and then from what workers have reported since. It writes no file but the state cache, and is not
// thread-safe.
class RunFolder {
 public:
  enum class Cache { use, ignore };

  // Replays the journal, beyond the state cache if there is one, and throws if it is damaged. A folder with
  // no journal gives an empty state. `files` must outlive this object.
  RunFolder(os::FileSystem& files, std::string root, Cache cache = Cache::use);

  os::FileSystem& files() const { return files_; }
  // Returns the run's path for messages.
  const std::string& name() const { return name_; }
  const RunLayout& layout() const { return layout_; }
  const JournalEnd& journal_end() const { return journal_.end(); }
  EventRecorder& recorder() { return recorder_; }
  const State& state() const { return recorder_.state(); }

  // Applies what has been added to the journal since the last call. It throws if there is something although
  // collect() has recorded events, because the journal may by then hold the same ones.
  void catch_up();

  // Records, as unwritten events, what workers have reported beyond the journal. Returns the error of each
  // worker that has given up, by the worker's name.
  std::map<std::string, std::string> collect(const WorkerWatch::Probe& probe, Instant now);

  // Saves the state cache. The run's owner calls it once every event is in the journal, which ends at `end`.
  void save_cache(const JournalPosition& end);
  // Returns the number of the last record that the state cache holds, or 0.
  uint64_t cached_records() const { return cached_records_; }

  // Returns the text of the heartbeat file, which changes every second while a coordinator runs.
  std::string heartbeat() const { return files_.read_all(layout_.heartbeat()).value_or(""); }

  AttemptFiles files_of(const Attempt& attempt) const;
  // Returns the files of each node of an attempt, which are those of the node's first rank.
  std::vector<AttemptFiles> files_of_nodes(const Attempt& attempt) const;
  // Returns whether the metrics file may rightly be longer than the journal says. Version 0.1.0 took its
  // length before the `after` hook, which may append to it.
  bool may_hooks_have_added_metrics(const Attempt& attempt) const;

 private:
  os::FileSystem& files_;
  RunLayout layout_;
  std::string name_ = layout_.name();
  JournalReader journal_;
  WorkerWatch workers_;
  EventRecorder recorder_;
  uint64_t cached_records_ = 0;
};

// Throws unless `folder` is a run, or a place where one can start without disturbing a user's files. Such a
// place is missing, is empty, or holds only what the trials of a deleted run have written since the deletion.
void check_usable_as_run(os::FileSystem& files, const std::string& folder);

}  // namespace onward
