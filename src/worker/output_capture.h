#pragma once

#include <string>
#include <vector>

#include "diagnosis/logs/log_diagnosis.h"
#include "os/fd.h"

namespace onward {

// Copies one output stream to a file that exists only from its first byte on. The trial gets a pipe and not
// the file, because `echo >/dev/stderr` would truncate that.
class OutputCapture {
 public:
  explicit OutputCapture(std::string path) : path_(std::move(path)) {}

  int trial_fd() const { return pipe_.writer.get(); }
  int fd() const { return pipe_.reader.get(); }

  // Copies what has arrived, up to a pipe's capacity.
  void copy();

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  // Why output had to be discarded, if it had. The trial is never blocked for it.
  const std::string& failure() const { return failure_; }

  // The last `most` bytes that were saved, in pieces by when they came.
  Log tail(uint64_t most) const;

 private:
  struct Arrival {
    Instant at;
    uint64_t end = 0;
  };

  void save(std::string_view bytes);
  void note_arrival();

  std::string path_;
  os::Pipe pipe_;
  os::Fd file_;
  uint64_t bytes_ = 0;
  std::vector<Arrival> arrivals_;
  bool enlarged_ = false;
  std::string failure_;
};

}  // namespace onward
