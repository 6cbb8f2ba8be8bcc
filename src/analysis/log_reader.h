#pragma once

#include <functional>
#include <memory>

#include "analysis/run_view.h"

namespace onward {

// Which of a trial's saved output to read.
struct LogQuery {
  enum class Stream : uint8_t { out, err, hooks, service };

  Stream stream = Stream::out;
  std::optional<size_t> attempt;  // counted from 1; absent for the latest
  uint32_t rank = 0;
  bool follow = false;  // whether to wait for more output, and for later attempts, until the trial ends
};

// Where read_log sends what it finds.
struct LogSink {
  std::function<void(std::string_view)> on_output;  // gets the log's bytes, a block at a time
  std::function<void(std::string_view)> on_note;
  std::function<void(std::string_view)> on_warning;
};

// Reads the saved output of the trial whose id starts with `prefix`. It throws if there is no such trial,
// attempt or rank.
void read_log(std::unique_ptr<RunView> view, const std::string& prefix, const LogQuery& query,
              const LogSink& sink);

}  // namespace onward
