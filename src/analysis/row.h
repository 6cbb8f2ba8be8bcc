#pragma once

#include <optional>
#include <string>

#include "base/compact_optional.h"
#include "base/expression.h"
#include "base/status.h"
#include "base/trial_id.h"
#include "base/units.h"
#include "formats/aggregate.h"
#include "spec/resources.h"

namespace onward {

// The samples of a metric that one trial measured many times, such as the latency of each request.
struct SampleList {
  std::string metric;
  std::vector<double> values;
  bool is_averaged = false;  // whether the metric's value is their mean
};

// The circumstances under which a trial ran, which can make its result unfit to compare with another.
struct RunConditions {
  std::string commit;
  ResourceRequest needs;
  uint64_t context = 0;         // see context_hash; 0 if it is unknown
  int64_t steps = 0;            // the spec's `steps` during its latest attempt; 0 if there was none
  bool is_of_revision = false;  // whether `commit` comes from the spec's `revisions`
  bool was_resumed = false;
  bool started_warm = false;
  bool ran_concurrently = false;       // with another trial of its run, on the same host
  Strings throttling;                  // the reasons for which its GPUs were throttled
  CompactOptional<std::string> image;  // that of its pod
};

// One trial's result, as `onward results` prints it. It has the same fields whatever its status, and what is
// unknown is null. Records in other tools' files become rows too.
struct Row {
  TrialId trial{};
  std::string scenario;
  Fields params;
  uint32_t repeat = 0;
  Status status = Status::pending;
  uint64_t attempts = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string evidence;
  std::string host;
  std::string accelerator_model;
  std::optional<Timestamp> timestamp;
  std::string source;  // set only if the dataset has several sources
  Fields metrics;
  std::string checkpoint;  // an absolute path; set only where rows are printed, by add_checkpoint
  bool in_spec = true;     // false if an edit took the trial out of the spec
  std::optional<bool>
      feasible;  // whether it keeps the constraints; set only if it is `ok` and there are some

  uint32_t batch = 0;  // in Dataset::batches
  std::vector<SampleList> lists;
  bool is_member = false;           // whether it belongs to a PBT population
  bool is_confirming = false;       // whether it is one of the repeats that `confirm` adds
  bool stops_when_precise = false;  // whether its cell is repeated until a `precision` is reached
  bool has_curves = false;          // whether some metric has several samples
  RunConditions conditions;
  std::vector<Aggregate> aggregates;  // set only if the row stands for several repeats

  // Returns the names of the fields other than `params` and `metrics`, in the order in which they are
  // printed.
  static const Strings& field_names();
  // Returns one of those fields, or null for any other name.
  Value field(std::string_view name) const;

  // Returns the parameter, else the field, else the metric with this name, else `feasible`, or else null.
  Value lookup(const std::string& name) const;
  bool satisfies(const Expression& condition) const;

  // Returns the row as its JSON object has it.
  Fields to_fields() const;
};

// Returns the names of the parameters or metrics that the rows have, in the order in which they first appear.
Strings names_in(const std::vector<Row>& rows, Fields Row::*section);

// Returns the names of the metrics that have a number in some `ok` row, in the same order.
Strings numeric_metrics(const std::vector<Row>& rows);

}  // namespace onward
