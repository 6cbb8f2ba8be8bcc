#pragma once

#include <map>
#include <optional>

#include "base/status.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/aggregate.h"
#include "formats/column_roles.h"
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
  std::string commit;
  std::vector<Aggregate> aggregates;

  // Adds a sample of `number` times `scale`, if there is a number.
  void add_number(std::string_view name, std::optional<double> number, double scale = 1);
  // Makes the metric's value the mean of its samples, if it has any.
  void average(std::string_view name);
  // Sets the status to `failed`, or to `oom` if the message reports that, and takes the evidence from it.
  void fail(std::string_view message);
  // Sets the exit code, and fails the record unless it is 0. No code means that a signal ended the command.
  void exit_with(std::optional<int> code);
};

// Everything that was read from one results file.
struct ResultsFile {
  NamedColumns named;  // set before reading, for a reader that must guess what is a parameter
  std::vector<Record> records;
  // If true, records with the same parameters are from different dates, and are not repeats of each other.
  bool is_history = false;
  bool has_name_parts = false;  // whether the parameter `name` has parts, as name_parts.h describes
  std::string commit_key;       // the key under which a tool's file has its records' commits
  std::map<std::string, std::string> units;      // by metric, where the file gives them
  std::map<std::string, bool> is_higher_better;  // by metric, where the name does not say
  Strings main_metrics;                          // what to compare if the user names nothing
  // The samples under the names that plain JSON gives. A `collect` that names no format gets them too.
  Samples plain_samples;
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

// Returns the value of a parameter that a tool has saved as text: a number or a truth value if it spells one.
Value param_from_text(std::string_view text);
// Sets the record's commit, if the object has a field such as `commit_id`.
void find_commit(const json::Node& object, Record& record, ResultsFile& results);

}  // namespace onward
