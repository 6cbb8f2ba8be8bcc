#pragma once

#include <optional>

#include "base/status.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/samples.h"

namespace onward {

// What another tool knows of one trial.
struct Record {
  std::string scenario;
  Fields params;
  Status status = Status::ok;
  std::optional<int> exit_code;
  std::string evidence;
  std::string host;
  std::string accelerator_model;
  std::optional<Timestamp> timestamp;
  Samples samples;
  Strings throttling;

  // As `oom` if the message tells of that.
  void fail(std::string_view message);
};

// All of one file.
struct Reading {
  std::vector<Record> records;
  bool is_history = false;  // records of one cell are from different times, and are not its repeats
  Strings in_seconds;       // metrics whose names do not say so
  Strings notes;
  Strings warnings;
};

// Empty unless the field is there and is not null.
std::string text_at(const json::Node* object, std::string_view key);
std::optional<double> number_at(const json::Node* object, std::string_view key);
Fields fields_at(const json::Node* object, std::string_view key);

}  // namespace onward
