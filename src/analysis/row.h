#pragma once

#include <optional>
#include <string>

#include "base/expression.h"
#include "base/status.h"
#include "base/trial_id.h"
#include "base/units.h"
#include "spec/resources.h"

namespace onward {

// The samples behind a metric whose value stands for many measurements of one thing.
struct SampleList {
  std::string metric;
  std::vector<double> values;
  bool is_averaged = false;  // in the metric's value
};

// What could make two trials of one cell unfit to be compared.
struct RunConditions {
  std::string commit;
  ResourceRequest needs;
  uint64_t context = 0;  // see context_hash; 0 if it is unknown
  bool was_resumed = false;
  bool had_company = false;
  Strings throttling;
};

// One trial's result. It has the same fields whatever its status; what is unknown is null.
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
  std::string source;  // only where there are several
  Fields metrics;
  bool in_spec = true;

  uint32_t batch = 0;  // in Dataset::batches
  std::vector<SampleList> lists;
  bool is_member = false;   // of a population under PBT
  bool has_curves = false;  // some metric has several samples
  RunConditions conditions;

  // The fields beside `params` and `metrics`, in the order in which they are printed.
  static const Strings& field_names();
  Value field(std::string_view name) const;

  // A parameter, else a field, else a metric, else null.
  Value lookup(const std::string& name) const;
  bool satisfies(const Expression& condition) const;

  Fields to_fields() const;
};

// The names that `rows` have, each once, in the order in which they first appear.
Strings names_in(const std::vector<Row>& rows, Fields Row::*section);

}  // namespace onward
