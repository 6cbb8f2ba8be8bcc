#pragma once

#include <string>

#include "base/value.h"

namespace onward {

// Builds the bytes of one TensorBoard event file. Times are in seconds since 1970.
class EventFile {
 public:
  explicit EventFile(double time);
  static std::string without_events();

  void add_scalar(double time, int64_t step, std::string_view tag, double value);
  void add_text(double time, int64_t step, std::string_view tag, std::string_view markdown);
  void add_hparams(double time, const Fields& params);

  const std::string& bytes() const { return bytes_; }

 private:
  EventFile();
  void add_summary(double time, int64_t step, const std::string& value);
  void add_record(const std::string& event);

  std::string bytes_;
};

}  // namespace onward
