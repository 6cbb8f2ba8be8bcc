#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace onward {

// Which of an attempt's saved outputs to read.
enum class LogStream : uint8_t { both, out, err };

constexpr std::array<std::string_view, 3> kLogStreamNames{"", "stdout", "stderr"};

// One entry of `collect`: a file or a stream to read metrics from.
struct Collector {
  std::string file;  // A shell pattern under one of the attempt's folders. It is empty for a stream.
  bool is_in_checkpoint_dir = false;  // Otherwise the file is in the output folder.
  LogStream stream = LogStream::out;
  std::string format;    // One of format_names(), or empty if it is recognised by content.
  std::string step_key;  // The key or column that holds the step, if that is not "step".
};

// The `regex` of one metric, in the form in which a worker is sent it.
struct MetricPattern {
  std::string metric;
  std::string expression;
  LogStream stream = LogStream::both;
};

}  // namespace onward
