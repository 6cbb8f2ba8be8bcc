#pragma once

#include <string>

#include "base/value.h"

namespace onward {

// Builds the bytes of one TensorBoard event file in memory. Times are in seconds since 1970. It is not
// thread-safe.
class EventFile {
 public:
  // Starts a file for a session that began at `time`.
  explicit EventFile(double time);
  // Returns the bytes of a valid file that holds no events.
  static std::string without_events();

  void add_scalar(double time, int64_t step, std::string_view tag, double value);
  void add_text(double time, int64_t step, std::string_view tag, std::string_view markdown);
  // Records the trial's parameters, for TensorBoard's HParams tab.
  void add_hparams(double time, const Fields& params);

  const std::string& bytes() const { return bytes_; }

 private:
  EventFile();
  void add_summary(double time, int64_t step, const std::string& value);
  void add_record(const std::string& event);

  std::string bytes_;
};

}  // namespace onward
