#pragma once

#include <map>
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

  // Adds a sample of `number` times `scale`, if there is a number.
  void add_number(std::string_view name, std::optional<double> number, double scale = 1);
  // As `oom` if the message tells of that.
  void fail(std::string_view message);
  // Sets the exit code, and fails unless it is 0. None means that a signal ended the command.
  void exit_with(std::optional<int> code);
};

// All of one file.
struct Reading {
  std::vector<Record> records;
  bool is_history = false;  // records of one cell are from different times, and are not its repeats
  std::map<std::string, std::string> units;  // of the metrics whose names do not say them
  Strings notes;
  Strings warnings;
  Strings advice_on_rows;  // warnings that are needless once the user has said what a row needs
};

// Null unless the field is an array.
const json::Node* list_at(const json::Node& object, std::string_view key);
// Empty unless the field is there and is not null.
std::string text_at(const json::Node* object, std::string_view key);
std::optional<double> number_at(const json::Node* object, std::string_view key);
Fields fields_at(const json::Node* object, std::string_view key);

}  // namespace onward
