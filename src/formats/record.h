#pragma once

#include <map>
#include <optional>

#include "base/status.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/samples.h"

namespace onward {

// The result of one trial as read from files: its parameters, its outcome and its samples. A reader leaves
// empty what its format does not have.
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
  bool started_warm = false;
  std::optional<bool> feasible;
  Strings throttling;  // the reasons for which its GPUs slowed down

  // Adds a sample of `number` times `scale`, if there is a number.
  void add_number(std::string_view name, std::optional<double> number, double scale = 1);
  // Sets the status to `failed`, or to `oom` if the message reports that, and takes the evidence from it.
  void fail(std::string_view message);
  // Sets the exit code, and fails the record unless it is 0. No code means that a signal ended the command.
  void exit_with(std::optional<int> code);
};

// Everything that was read from one results file.
struct ResultsFile {
  std::vector<Record> records;
  // If true, records with the same parameters are from different dates, and are not repeats of each other.
  bool is_history = false;
  std::map<std::string, std::string> units;  // by metric, where the file gives them
  Strings notes;
  Strings warnings;
  Strings sparse_row_warnings;  // shown only if the user gave no --require
};

// These four read one field of a JSON object for a format's reader. They return null, or nothing, if the
// object is null, or the field is missing or of another kind. text_at returns any value but null as text.
const json::Node* list_at(const json::Node& object, std::string_view key);
// Empty unless the field is there and is not null.
std::string text_at(const json::Node* object, std::string_view key);
std::optional<double> number_at(const json::Node* object, std::string_view key);
Fields fields_at(const json::Node* object, std::string_view key);

}  // namespace onward
