#pragma once

#include <memory>
#include <string>
#include <vector>

#include "diagnosis/logs/log_diagnosis.h"
#include "os/fd.h"

namespace onward {

// Copies one output stream of a trial from a pipe to a file, which is created only when the first byte
// arrives. The trial gets a pipe and not the file, because `echo >/dev/stderr` would truncate a file. Only
// the worker's main thread may call it, since all captures share one buffer.
class OutputCapture {
 public:
  // A reused process keeps its `pipe` from one attempt to the next.
  explicit OutputCapture(std::string path,
                         std::shared_ptr<const os::Pipe> pipe = std::make_shared<os::Pipe>())
      : path_(std::move(path)), pipe_(std::move(pipe)) {}

  // Returns the end of the pipe that the trial writes to.
  int trial_fd() const { return pipe_->writer.get(); }
  // Returns the end to poll. Call copy() when it is readable.
  int fd() const { return pipe_->reader.get(); }

  // Copies the output that has arrived, up to 1 MiB, without blocking.
  void copy();

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  // Returns why output had to be discarded, or an empty string. A write error never blocks the trial.
  const std::string& failure() const { return failure_; }

  // Returns the last `most` bytes that were saved, split at line ends into pieces by their time of arrival.
  Log tail(uint64_t most) const;

 private:
  struct Arrival {
    Instant at;
    uint64_t end = 0;  // the length of the file after it
  };

  void save(std::string_view bytes);
  void note_arrival();

  std::string path_;
  std::shared_ptr<const os::Pipe> pipe_;
  os::Fd file_;
  uint64_t bytes_ = 0;
  std::vector<Arrival> arrivals_;
  bool enlarged_ = false;
  std::string failure_;
};

}  // namespace onward
