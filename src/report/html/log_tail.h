#pragma once

#include "store/run_folder.h"

// Reads the ends of logs for the page.
namespace onward {

// A log that lies in a run's folder.
struct SavedLog {
  std::string path;  // with no link in it
  uint64_t size = 0;
};

// Returns the file that `path` leads to, or nothing unless that is a plain file inside the run's folder.
std::optional<SavedLog> find_saved_log(const RunFolder& run, const std::string& path);

// Writes the keys of a `LogTail` in web/src/types.d.ts. Its text is the log's end as a terminal would have
// left it, with each line in its last state, and has at most `max_bytes`.
void write_log_tail(const RunFolder& run, const SavedLog& log, size_t max_bytes, json::Writer& out);

}  // namespace onward
